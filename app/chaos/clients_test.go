package chaos

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/edge"
)

var clients = flag.Int("clients", 0, "how many slow clients to connect at once")

func TestSlowClientsWithLargeBodiesAreCutOffWithin512MB(t *testing.T) {
	if *clients == 0 {
		t.Skip("make chaos runs this: the race detector would multiply the memory")
	}
	c := newCluster(t)
	shops, target := c.newShops(), c.ingress[0]
	c.ingress = c.ingress[:1]
	unfinished := append(fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: pokea\r\nContent-Length: %d\r\n\r\n", shops[0].path, edge.MaxBody),
		bytes.Repeat([]byte("["), edge.MaxBody-1)...)
	began := time.Now()
	var all sync.WaitGroup
	for range *clients {
		conn, err := net.Dial("tcp", target.address)
		apptest.Must(t, err)
		all.Go(func() {
			defer func() { _ = conn.Close() }()
			_ = conn.SetDeadline(time.Now().Add(apptest.Patience))
			_, _ = conn.Write(unfinished)
			_, _ = io.Copy(io.Discard, conn)
		})
	}
	var count tally
	c.playAll(plan(rand.New(rand.NewPCG(*seed, 0)), shops, 200), time.Second, &count)
	all.Wait()
	_, peak := target.usage()
	t.Logf("%d clients were cut off within %v, at a peak of %d MiB; %d of %d real callbacks were acknowledged meanwhile",
		*clients, time.Since(began).Round(time.Second), peak, count.acknowledged.Load(), count.sent.Load())
	apptest.Equal(t, "cut off", time.Since(began) < apptest.Patience, true)
	apptest.Equal(t, "under 512 MB", peak < 488, true)
	apptest.Equal(t, "acknowledged", count.acknowledged.Load(), count.sent.Load())
}
