package database

import "github.com/jackc/pgx/v5/pgtype"

// pgx grows a new buffer, from 256 bytes, for the parameters of every statement. For a batch of callbacks that is
// over a quarter of all their garbage, so each connection lends it one that a usual batch fits in.
const lentBytes = 64 << 10

// An array is the values of a [Column].
type array[V any] struct{ values pgtype.FlatArray[V] }

type anyArray interface{ unwrap() any }

func (a array[V]) unwrap() any { return a.values }

// lendBuffer has one connection's arrays encoded into a buffer that it keeps.
func lendBuffer(types *pgtype.Map) {
	var buffer []byte
	wrap := func(value any) (pgtype.WrappedEncodePlanNextSetter, any, bool) {
		a, ok := value.(anyArray)
		if !ok {
			return nil, nil, false
		}
		if buffer == nil {
			buffer = make([]byte, 0, lentBytes)
		}
		return &lender{buffer: buffer}, a.unwrap(), true
	}
	types.TryWrapEncodePlanFuncs = append([]pgtype.TryWrapEncodePlanFunc{wrap}, types.TryWrapEncodePlanFuncs...)
}

type lender struct {
	buffer []byte
	next   pgtype.EncodePlan
}

func (l *lender) SetNext(next pgtype.EncodePlan) { l.next = next }

// Encode lends the buffer for a statement's first parameter, by when pgx has copied those of the statement before.
func (l *lender) Encode(value any, encoded []byte) ([]byte, error) {
	if len(encoded) == 0 {
		encoded = l.buffer
	}
	return l.next.Encode(value.(anyArray).unwrap(), encoded)
}
