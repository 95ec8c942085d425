// Package edge sets Fiber up for the open internet: bounded bodies, headers and reading time, errors in one
// form, and a client address that the client cannot choose.
package edge

import (
	"errors"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/recover"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
)

const (
	maxHeader      = 16 << 10
	maxConnections = 4096
	readTimeout    = 10 * time.Second
	writeTimeout   = 60 * time.Second
	idleTimeout    = 75 * time.Second // longer than the usual proxy's, so that the proxy closes first
)

// ErrUnavailable asks the caller to try again.
var ErrUnavailable = fiber.NewError(fiber.StatusServiceUnavailable, "Pokea cannot reach its database in time. Try again.")

// New returns an app on which every request's body has been read, within [MaxBody], before its handler runs.
func New(log *slog.Logger) *fiber.App {
	app := fiber.New(fiber.Config{
		Immutable:                    true, // or strings would point into buffers that are reused
		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		DisableStartupMessage:        true,
		BodyLimit:                    MaxBody,
		ReadBufferSize:               maxHeader,
		Concurrency:                  maxConnections,
		ReadTimeout:                  readTimeout,
		WriteTimeout:                 writeTimeout,
		IdleTimeout:                  idleTimeout,
		EnableTrustedProxyCheck:      true, // with no proxy listed, so Fiber itself believes no forwarding header
		ErrorHandler: func(c *fiber.Ctx, err error) error {
			problem := Explain(log, c.Method()+" "+c.Route().Path, err)
			if problem.Status == http.StatusServiceUnavailable {
				c.Set(fiber.HeaderRetryAfter, "5")
			}
			return c.Status(problem.Status).JSON(problem, problem.ContentType(""))
		},
	})
	app.Server().SecureErrorLogMessage = true
	app.Use(recover.New(recover.Config{EnableStackTrace: true, StackTraceHandler: func(_ *fiber.Ctx, cause any) {
		log.Error("panic", "cause", cause, "stack", string(debug.Stack()))
	}}), readBody)
	return app
}

// A Problem is an error as RFC 9457 writes it.
type Problem struct {
	Type   string  `json:"type"`
	Title  string  `json:"title"`
	Status int     `json:"status"`
	Detail string  `json:"detail"`
	Errors []Cause `json:"errors,omitzero"`
}

// A Cause is one input at fault.
type Cause struct {
	Location string `json:"location" doc:"A field or a parameter, such as settings.secret_key or limit."`
	Message  string `json:"message"`
}

// NewProblem returns a Problem.
func NewProblem(status int, detail string, causes ...Cause) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail, Errors: causes}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns the media type of a Problem.
func (*Problem) ContentType(string) string { return "application/problem+json" }

// Explain turns any error into what the caller is told. One that is Pokea's own is logged, here and only here.
// The route must be a pattern, not a path: paths hold tokens.
func Explain(log *slog.Logger, route string, err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	if mistake, ok := fault.As(err); ok {
		problem := NewProblem(int(mistake.Kind), mistake.Error())
		if mistake.Field != "" {
			problem.Errors = []Cause{{Location: mistake.Field, Message: mistake.Message.EN}}
		}
		return problem
	}
	if refusal, ok := errors.AsType[*fiber.Error](err); ok {
		return NewProblem(refusal.Code, refusal.Message)
	}
	log.Error("a request failed", "route", route, "error", err)
	if database.Unavailable(err) {
		return NewProblem(ErrUnavailable.Code, ErrUnavailable.Message)
	}
	return NewProblem(http.StatusInternalServerError, "Something went wrong in Pokea. It has been logged.")
}
