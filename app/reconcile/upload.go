package reconcile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

const (
	// UploadTime is how long a file may take to arrive.
	UploadTime = 30 * time.Minute
	partSize   = 1 << 20
	// A file that failed is kept for another mapping: for this long, and while it is among a connection's latest few.
	failedFileKept  = 7 * day
	failedFilesKept = 3
)

// ErrTooLarge refuses a file of more than statement.MaxBytes.
var ErrTooLarge = &fault.Error{Kind: fault.KindTooLarge, Field: "file", Message: lang.T(
	"The file is over %d MB. Export a shorter period.", "Le fichier dépasse %d Mo. Exportez une période plus courte.").With(statement.MaxBytes >> 20)}

var (
	errNoFile    = fault.Invalid("file", lang.T("The file is empty.", "Le fichier est vide."))
	errImporting = fault.Conflict("from", lang.T(
		"This file is being imported with another period. Upload it again when that has ended.",
		"Ce fichier est en cours d’import avec une autre période. Importez-le à nouveau une fois cet import terminé."))
	errCutShort = fault.Invalid("file", lang.T("The file did not arrive whole. Upload it again.", "Le fichier n’est pas arrivé en entier. Importez-le à nouveau."))
)

// An Upload is a statement file on its way in.
type Upload struct {
	Name, Person string
	// From and To are the first and last days that the file covers, as they were typed. Both may be empty.
	From, To string
	// Content is the file or, if its media Type says so, a form that has the file and perhaps From and To.
	Content io.Reader
	Type    string
	// Size is what the sender announced, if it is above zero.
	Size int64
}

// Upload stores a file and queues its import. The same file again is the same statement, compared afresh.
func (s *Service) Upload(ctx context.Context, c *connection.Connection, u *Upload) (Run, error) {
	run := s.newRun(c, Statement, u.Person)
	if s.Full(c.Scope) {
		return run, fault.ErrFull
	}
	if u.Size > statement.MaxBytes+maxParts*maxFieldSize {
		return run, ErrTooLarge
	}
	// The file waits on disk, so that a slow sender holds no transaction open.
	file, err := scratchFile()
	if err != nil {
		return run, err
	}
	defer func() { _ = file.Close() }() // Nothing in it has to last.
	digest := sha256.New()
	err = u.unpack(func(content io.Reader) (err error) {
		run.Size, err = io.Copy(io.MultiWriter(file, digest), io.LimitReader(content, statement.MaxBytes+1))
		switch _, disk := errors.AsType[*os.PathError](err); {
		case disk:
			return fmt.Errorf("hold an upload: %w", err)
		case run.Size > statement.MaxBytes:
			return ErrTooLarge
		case err != nil, run.Size < u.Size:
			return errCutShort
		}
		return nil
	})
	if err != nil {
		return run, err
	} else if run.Size == 0 {
		return run, errNoFile
	}
	if run.Declared, err = u.declared(c.Zone, run.CreatedAt); err != nil {
		return run, err
	}
	run.Name, run.Digest = payment.CleanText(u.Name), hex.EncodeToString(digest.Sum(nil))
	err = s.DB.In(ctx).Transaction(func(tx *gorm.DB) error { return s.store(tx, &run, file, c.Zone) })
	return run, err
}

func (s *Service) store(tx *gorm.DB, run *Run, file io.ReaderAt, zone *time.Location) error {
	if err := admit(tx, run.ConnectionID); err != nil {
		return err
	}
	var same Run
	err := tx.Clauses(database.ForUpdate).Limit(1).
		Find(&same, "connection_id = ? AND kind = 'statement' AND undone_by = '' AND digest = ?", run.ConnectionID, run.Digest).Error
	if same.State == Done {
		// Refused here, a mistyped period leaves the earlier import as it is.
		if advice, outside := same.Result.File.Period.Outside(run.Declared, zone); outside {
			return fault.Invalid("from", advice)
		}
	}
	switch {
	case err != nil:
		return err
	case same.ID.IsZero():
		err = tx.Create(run).Error
	case !same.State.Over() && !run.Declared.To.IsZero() && (!same.Declared.From.Equal(run.Declared.From) || !same.Declared.To.Equal(run.Declared.To)):
		return errImporting
	case !same.State.Over():
		*run = same
		return nil
	default:
		if same.State == Failed || !run.Declared.To.IsZero() {
			same.Declared = run.Declared
		}
		if *run = same; same.State == Failed {
			run.Mapping = nil
		}
		err = requeue(tx, run)
	}
	if err != nil {
		return err
	}
	err = tx.Exec(`WITH dropped AS (UPDATE runs SET result = result - 'preview' WHERE id IN (SELECT id FROM runs
			WHERE connection_id = ? AND kind = 'statement' AND state = 'failed' AND result->'preview' IS NOT NULL ORDER BY id DESC OFFSET ?) RETURNING id)
		DELETE FROM statement_parts WHERE run_id = ANY(ARRAY(SELECT id FROM dropped) || ?::uuid)`, run.ConnectionID, failedFilesKept, run.ID).Error
	part := make([]byte, partSize)
	for at := int64(0); at < run.Size && err == nil; at += partSize {
		content := part[:min(partSize, run.Size-at)]
		if _, err = file.ReadAt(content, at); err == nil {
			err = tx.Exec(`INSERT INTO statement_parts VALUES (?, ?, ?, ?)`, run.ID, at/partSize, run.ConnectionID, s.Box.Seal(content, run.ID)).Error
		}
	}
	return err
}

func requeue(tx *gorm.DB, run *Run) error {
	run.State, run.Attempts, run.FinishedAt, run.Result.Error, run.Result.Preview = Queued, 0, nil, nil, nil
	return tx.Model(run).Select("state", "attempts", "finished_at", "result", "mapping", "declared", "undone_by").Updates(run).Error
}

// fetch copies a statement's file to this process's disk.
func (s *Service) fetch(ctx context.Context, run *Run, to io.Writer) error {
	for position := int64(0); position*partSize < run.Size; position++ {
		var part []byte
		err := s.DB.Pool.QueryRow(ctx, `SELECT content FROM statement_parts WHERE run_id = $1 AND position = $2`, run.ID, position).Scan(&part)
		if err == nil {
			part, err = s.Box.Open(part, run.ID)
		}
		if err == nil {
			_, err = to.Write(part)
		}
		if err != nil {
			return fmt.Errorf("fetch the file: %w", err)
		}
	}
	return nil
}

// scratchFile returns a file that has no name, so that not even a kill leaves it behind.
func scratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "pokea-statement-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
