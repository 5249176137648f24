// Package inbox is the consumers' database: the effects that messages have had, and the ids that are done.
package inbox

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver
)

// Guard is how a consumer keeps a message that comes again from having its effect again.
type Guard int

// The guards.
const (
	// Transactional writes the id and the effect in one transaction.
	Transactional Guard = iota
	// CheckActMark looks for the id, has the effect, and then writes the id, each by itself.
	CheckActMark
	Unguarded
)

// Nothing makes an effect unique but the guard. No sync is needed, since only consumers die here, and not the host.
const schema = `
	PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;
	CREATE TABLE effects (message_id TEXT NOT NULL);
	CREATE TABLE inbox (message_id TEXT PRIMARY KEY)`

// DB is safe for concurrent use.
type DB struct {
	db    *sql.DB
	guard Guard
}

// Create makes an empty database at path, in place of any earlier one.
func Create(ctx context.Context, path string, guard Guard) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer anyway
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return nil, errors.Join(fmt.Errorf("creating %s: %w", path, err), db.Close())
	}
	return &DB{db, guard}, nil
}

// Close leaves the file.
func (d *DB) Close() error { return d.db.Close() }

// session is a transaction, or the lack of one.
type session interface {
	Exec(query string, args ...any) (sql.Result, error)
	QueryRow(query string, args ...any) *sql.Row
}

// Apply has a message's effect, unless the guard knows that it has had it. It calls
// afterEffect right after writing the effect; an error from that ends it on the spot.
func (d *DB) Apply(id string, afterEffect func() error) error {
	if d.guard != Transactional {
		return d.apply(d.db, id, afterEffect)
	}
	tx, err := d.db.Begin()
	if err != nil {
		return err
	}
	if err := d.apply(tx, id, afterEffect); err != nil {
		return errors.Join(err, tx.Rollback()) // as any database does for a client that has died
	}
	return tx.Commit()
}

func (d *DB) apply(s session, id string, afterEffect func() error) error {
	var done bool
	if err := s.QueryRow(`SELECT EXISTS (SELECT 1 FROM inbox WHERE message_id = ?)`, id).Scan(&done); err != nil || done {
		return err
	}
	if _, err := s.Exec(`INSERT INTO effects VALUES (?)`, id); err != nil {
		return err
	}
	if err := afterEffect(); err != nil || d.guard == Unguarded {
		return err
	}
	_, err := s.Exec(`INSERT INTO inbox VALUES (?)`, id)
	return err
}

// Effects returns the message id of every effect.
func (d *DB) Effects(ctx context.Context) (ids []string, _ error) {
	rows, err := d.db.QueryContext(ctx, `SELECT message_id FROM effects ORDER BY rowid`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, rows.Err()
}
