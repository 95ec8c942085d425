package postgres

import (
	"errors"
	"os"
	"os/user"
	"runtime"
	"strconv"
	"syscall"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

// findAccount returns who PostgreSQL runs as when we are root, which it refuses to be: the owner of its data,
// else postgres, else nobody. It is nil when we are not root.
func findAccount(data string) (account *embedded.User, err error) {
	if os.Geteuid() != 0 {
		return account, nil
	}
	if runtime.GOOS != "linux" {
		return nil, errors.New("PostgreSQL cannot run as root on this system: run Pokea as an ordinary user")
	}
	if info, err := os.Stat(data); err == nil {
		owner := info.Sys().(*syscall.Stat_t)
		if owner.Uid == 0 || owner.Gid == 0 {
			return nil, errors.New("PostgreSQL's data belongs to root, as after a copy: run chown -R postgres: " + data)
		}
		return &embedded.User{UID: owner.Uid, GID: owner.Gid}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, badUID := strconv.ParseUint(found.Uid, 10, 32)
		gid, badGID := strconv.ParseUint(found.Gid, 10, 32)
		return &embedded.User{UID: uint32(uid), GID: uint32(gid)}, errors.Join(badUID, badGID)
	}
	return nil, errors.New("PostgreSQL cannot run as root: add an account named postgres, or run Pokea as an ordinary user")
}
