package ingress

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/time/rate"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Mount adds the callback URLs to a router.
func (s *Service) Mount(router fiber.Router, proxies edge.Proxies) {
	failures := &rate.Sometimes{Interval: time.Second}
	router.All("/c/:token/:route?", func(c *fiber.Ctx) error {
		err := s.handle(c, proxies)
		if _, refusal := errors.AsType[*fiber.Error](err); err == nil || refusal || errors.Is(err, fault.ErrFull) {
			return err
		}
		// Whatever went wrong here, the provider must hear that it should try again.
		failures.Do(func() { s.Log.Error("a callback was answered 503", "error", err) })
		return edge.ErrUnavailable
	})
}

func (s *Service) handle(c *fiber.Ctx, proxies edge.Proxies) error {
	token, route := strings.ToLower(c.Params("token")), c.Params("route")
	if len(token) != connection.TokenLength || strings.Trim(token, "0123456789abcdef") != "" {
		return fiber.ErrNotFound
	}
	conn, err := s.Connections.ByToken(c.UserContext(), token)
	if fault.Is(err, fault.KindNotFound) || err == nil && !takesRoute(conn, route) {
		return fiber.ErrNotFound
	} else if err != nil {
		return err
	}
	spec := conn.Spec().Callbacks
	switch c.Method() {
	case fiber.MethodPost, fiber.MethodPut:
	case fiber.MethodGet, fiber.MethodHead:
		if spec.AnswersGET {
			return c.SendStatus(fiber.StatusOK)
		}
		fallthrough
	default:
		c.Set(fiber.HeaderAllow, "POST, PUT")
		return fiber.NewError(fiber.StatusMethodNotAllowed, "This is a callback URL: give it to your provider, which will POST to it.")
	}

	request := &provider.Callback{Route: route, Header: http.Header{}, From: proxies.Client(c), Body: c.Request().Body()}
	for _, name := range append(slices.Clip(spec.Headers), fiber.HeaderContentType) {
		if value := c.Get(name); value != "" {
			request.Header.Set(name, value)
		}
	}
	reply, err := s.Receive(c.UserContext(), conn, request)
	switch {
	case errors.Is(err, provider.RefusalNoSecret):
		return fiber.NewError(fiber.StatusUnauthorized, "The webhook's secret has not been entered in Pokea yet.")
	case errors.Is(err, provider.RefusalAddress):
		return fiber.NewError(fiber.StatusUnauthorized, "The sender's address is not in the connection's source_networks.")
	case errors.Is(err, provider.ErrForged):
		return fiber.NewError(fiber.StatusUnauthorized, "The signature or secret is missing or wrong.")
	case reply != nil:
		c.Response().Header.SetContentType(fiber.MIMEApplicationJSON)
		c.Response().SetBodyRaw(reply)
	}
	return err
}

func takesRoute(c *connection.Connection, route string) bool {
	spec := c.Spec().Callbacks
	_, receives := c.Provider.(provider.Receiver)
	return receives && (slices.Contains(spec.Routes, route) || len(spec.Routes) == 0 && route == "" ||
		spec.FreePath && len(route) <= payment.MaxText)
}
