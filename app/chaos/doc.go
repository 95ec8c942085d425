// Package chaos is the fault suite. Its tests run two ingress and two worker processes on a PostgreSQL and a Redis
// of their own, break them on a seeded schedule, and compare what was acknowledged with what merchants and readers of
// the feed received. make test has a short run, and make chaos a long one.
package chaos
