package tenants

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// A Device is a session as its user recognises it.
type Device struct {
	ID        SessionID
	Name      string // such as "Chrome · Android"; empty if the browser is not a known one
	Address   string // from which it signed in
	CreatedAt time.Time
	SeenAt    time.Time // to within a few minutes
}

// Devices lists where a user is signed in, most recently used first.
func (s *Store) Devices(ctx context.Context, user UserID) ([]Device, error) {
	var all []Device
	err := s.db.In(ctx).Table("sessions").Where("user_id = ? AND expires_at > ?", user, s.now()).Order("seen_at DESC, id DESC").Find(&all).Error
	if err != nil {
		return nil, fmt.Errorf("list the devices of %s: %w", user, err)
	}
	return all, nil
}

// SignOutDevice ends one of a user's sessions. Any other id changes nothing.
func (s *Store) SignOutDevice(ctx context.Context, user UserID, session SessionID) error {
	return s.db.In(ctx).Exec(`DELETE FROM sessions WHERE user_id = ? AND id = ?`, user, session).Error
}

// SignOutOthers ends all of a user's sessions but this one.
func (s *Store) SignOutOthers(ctx context.Context, session Session) error {
	return endSessions(s.db.In(ctx), session.User.ID, session.ID)
}

// Browsers also claim to be those they were built on, so the first mark that is found wins.
var (
	browserMarks = [][2]string{
		{"Edg", "Edge"}, {"Opera Mini", "Opera Mini"}, {"OPR/", "Opera"}, {"SamsungBrowser", "Samsung Internet"}, {"UCBrowser", "UC Browser"},
		{"Firefox", "Firefox"}, {"FxiOS", "Firefox"}, {"Chrome", "Chrome"}, {"CriOS", "Chrome"}, {"Safari", "Safari"},
	}
	systemMarks = [][2]string{
		{"KAIOS", "KaiOS"}, {"Android", "Android"}, {"iPhone", "iPhone"}, {"iPad", "iPad"},
		{"Windows", "Windows"}, {"CrOS", "ChromeOS"}, {"Mac OS", "macOS"}, {"Linux", "Linux"},
	}
)

// deviceName is all that is kept of a User-Agent header.
func deviceName(agent string) string {
	var parts []string
	for _, marks := range [][][2]string{browserMarks, systemMarks} {
		for _, mark := range marks {
			if strings.Contains(agent, mark[0]) {
				parts = append(parts, mark[1])
				break
			}
		}
	}
	return strings.Join(parts, " · ")
}
