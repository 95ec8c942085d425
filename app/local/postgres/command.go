package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Programs runs the installed PostgreSQL's programs in one folder, as the account that its server may run as.
type Programs struct {
	bin, dir   string
	credential *syscall.Credential
}

// Installed finds the newest PostgreSQL on this machine, and gives its account the folder.
func Installed(ctx context.Context, dir string) (Programs, error) {
	account, err := findAccount(filepath.Join(dir, dataDir))
	if err != nil {
		return Programs{}, err
	}
	chosen, err := choose(ctx, dir, account)
	if err != nil || chosen.bin == "" {
		return Programs{}, errors.Join(err, fmt.Errorf("install %s", chosen.wanted))
	}
	p := Programs{bin: chosen.bin, dir: dir}
	if account != nil {
		p.credential, err = &syscall.Credential{Uid: account.UID, Gid: account.GID}, os.Chown(dir, int(account.UID), int(account.GID))
	}
	return p, err
}

// Command returns one of the programs, or the one at an absolute path.
func (p Programs) Command(name string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(name) {
		name = filepath.Join(p.bin, name)
	}
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.credential}
	return cmd
}
