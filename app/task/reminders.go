package task

import (
	"fmt"
	"time"
)

// Reminders is a [Queue] as the services hold it. It names no type of go-redis, whose generic code the compiler
// would otherwise build again in every package that uses a service.
type Reminders interface {
	Now(kind Type, id fmt.Stringer)
	After(delay time.Duration, kind Type, id fmt.Stringer)
	Bury(id fmt.Stringer)
	Revive(ids []string)
}
