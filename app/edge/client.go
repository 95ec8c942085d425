package edge

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"
)

// Proxies are the networks whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// Client returns the address that a request came from: the peer's or, behind trusted proxies, the last address in
// X-Forwarded-For that is not one of them. Anything further left was written by the client. The result is the zero
// Addr if a trusted proxy wrote something that is not an address.
func (proxies Proxies) Client(c *fiber.Ctx) netip.Addr {
	client, _ := netip.AddrFromSlice(c.Context().RemoteIP())
	if client = client.Unmap(); !proxies.trust(client) {
		return client
	}
	var hops []string
	for _, line := range c.Request().Header.PeekAll(fiber.HeaderXForwardedFor) {
		hops = append(hops, strings.Split(string(line), ",")...)
	}
	for _, hop := range slices.Backward(hops) {
		hop = strings.TrimSpace(hop)
		if withPort, err := netip.ParseAddrPort(hop); err == nil {
			hop = withPort.Addr().String()
		}
		client, _ = netip.ParseAddr(hop)
		if client = client.Unmap(); !proxies.trust(client) {
			break
		}
	}
	return client
}

func (proxies Proxies) trust(address netip.Addr) bool {
	return slices.ContainsFunc(proxies, func(network netip.Prefix) bool { return network.Contains(address) })
}
