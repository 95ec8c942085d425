package report

import (
	"math"
	"slices"
	"time"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// delayBounds are the seconds up to which each bucket of delays goes. Stored rows depend on their order.
var delayBounds = [...]int64{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 25, 30, 35, 40, 45, 50, minute, 75, 90, 105,
	2 * minute, 150, 3 * minute, 4 * minute, 5 * minute, 6 * minute, 7 * minute, 8 * minute, 10 * minute, 12 * minute,
	15 * minute, 20 * minute, 25 * minute, 30 * minute, 40 * minute, 50 * minute, hour, 90 * minute,
	2 * hour, 3 * hour, 4 * hour, 6 * hour, 8 * hour, 12 * hour, 18 * hour, day, 36 * hour,
	2 * day, 3 * day, 5 * day, 7 * day, 14 * day, 30 * day, 90 * day, 365 * day, math.MaxInt64 / int64(time.Second),
}

// histogramBounds are the coarser buckets that are shown. Each is one of delayBounds.
var histogramBounds = []int64{5, 30, minute, 5 * minute, 30 * minute, 6 * hour}

// delays count payments by how long their first final callback took.
type delays [len(delayBounds)]int32

func bucketOf(delay time.Duration) int {
	bucket, _ := slices.BinarySearch(delayBounds[:], int64(math.Ceil(delay.Seconds())))
	return min(bucket, len(delayBounds)-1)
}

func (d *delays) add(other *delays) {
	for i, n := range other {
		d[i] += n
	}
}

// within returns the first bound that a percentage of total delays are within, or nil if there are none.
func (d *delays) within(percent, total int64) *int64 {
	var seen int64
	for i, n := range d {
		if seen += int64(n); seen > 0 && 100*seen >= percent*total {
			return new(delayBounds[i])
		}
	}
	return nil
}

// A Bucket counts the delays above the previous bucket's bound and up to its own.
type Bucket struct {
	UpTo  *int64 `json:"up_to_seconds" doc:"Null for the last, which has no bound."`
	Count int64  `json:"count"`
}

func (d *delays) histogram() []Bucket {
	buckets := make([]Bucket, len(histogramBounds)+1)
	for i, bound := range histogramBounds {
		buckets[i].UpTo = new(bound)
	}
	for i, n := range d {
		into, _ := slices.BinarySearch(histogramBounds, delayBounds[i])
		buckets[into].Count += int64(n)
	}
	return buckets
}
