package tap

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/quorumgate/quorumgate/internal/topology"
)

const maxNesting = 64

var errShort = errors.New("a frame ends in the middle of a field")

// fields reads a frame's payload. After an error, it reads zeros.
type fields struct {
	rest []byte
	err  error
}

func (f *fields) take(size uint64) []byte {
	if uint64(len(f.rest)) < size {
		f.fail(errShort)
		return nil
	}
	taken := f.rest[:size]
	f.rest = f.rest[size:]
	return taken
}

func (f *fields) fail(err error) {
	if f.rest = nil; f.err == nil {
		f.err = err
	}
}

func (f *fields) number(size uint64) (value uint64) {
	for _, b := range f.take(size) {
		value = value<<8 | uint64(b)
	}
	return value
}

func (f *fields) short() []byte { return f.take(f.number(1)) }

func (f *fields) long() []byte { return f.take(f.number(4)) }

func (f *fields) name() string { return string(f.short()) }

// bits are the flags that share one octet.
type bits uint8

func (f *fields) bits() bits { return bits(f.number(1)) }

func (b bits) has(position uint) bool { return b>>position&1 == 1 }

// table reads arguments, with values as a definitions file would have them.
func (f *fields) table() topology.Object { return f.tableIn(f.long(), 0) }

func (f *fields) tableIn(encoded []byte, depth int) topology.Object {
	table, entries := topology.Object{}, fields{rest: encoded}
	for len(entries.rest) > 0 {
		name := entries.name()
		table[name] = entries.value(depth)
	}
	if entries.err != nil {
		f.fail(entries.err)
	}
	return table
}

func (f *fields) value(depth int) any {
	if depth == maxNesting {
		f.fail(fmt.Errorf("a table is nested more than %d deep", maxNesting))
		return nil
	}
	// These are RabbitMQ's types, which differ from the specification's.
	switch kind := byte(f.number(1)); kind {
	case 'S', 'x':
		return string(f.long())
	case 't':
		return f.number(1) != 0
	case 'V':
		return nil
	case 'F':
		return f.tableIn(f.long(), depth+1)
	case 'A':
		list, items := []any{}, fields{rest: f.long()}
		for len(items.rest) > 0 {
			list = append(list, items.value(depth+1))
		}
		if items.err != nil {
			f.fail(items.err)
		}
		return list
	default:
		return f.numeric(kind)
	}
}

func (f *fields) numeric(kind byte) json.Number {
	whole := func(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }
	fraction := func(x float64) json.Number { return json.Number(strconv.FormatFloat(x, 'e', -1, 64)) }
	switch kind {
	case 'b':
		return whole(int64(int8(f.number(1))))
	case 's':
		return whole(int64(int16(f.number(2))))
	case 'I':
		return whole(int64(int32(f.number(4))))
	case 'B':
		return whole(int64(f.number(1)))
	case 'u':
		return whole(int64(f.number(2)))
	case 'i':
		return whole(int64(f.number(4)))
	case 'l', 'L', 'T':
		return whole(int64(f.number(8)))
	case 'f':
		return fraction(float64(math.Float32frombits(uint32(f.number(4)))))
	case 'd':
		return fraction(math.Float64frombits(f.number(8)))
	case 'D':
		scale := math.Pow10(int(f.number(1)))
		return fraction(float64(f.number(4)) / scale)
	}
	f.fail(fmt.Errorf("a table has a value of the unknown type %q", kind))
	return ""
}

// method is a class and one of its methods.
type method uint32

// The methods that a tap acts on.
const (
	connectionTuneOK  method = 10<<16 | 31
	connectionOpen    method = 10<<16 | 40
	connectionOpenOK  method = 10<<16 | 41
	connectionClose   method = 10<<16 | 50
	connectionBlocked method = 10<<16 | 60
	channelOpen       method = 20<<16 | 10
	channelClose      method = 20<<16 | 40
	channelCloseOK    method = 20<<16 | 41
	exchangeDeclare   method = 40<<16 | 10
	exchangeDelete    method = 40<<16 | 20
	exchangeBind      method = 40<<16 | 30
	exchangeUnbind    method = 40<<16 | 40
	queueDeclare      method = 50<<16 | 10
	queueBind         method = 50<<16 | 20
	queuePurge        method = 50<<16 | 30
	queueDelete       method = 50<<16 | 40
	queueUnbind       method = 50<<16 | 50
	basicQos          method = 60<<16 | 10
	basicConsume      method = 60<<16 | 20
	basicCancel       method = 60<<16 | 30
	basicCancelOK     method = 60<<16 | 31
	basicPublish      method = 60<<16 | 40
	basicReturn       method = 60<<16 | 50
	basicDeliver      method = 60<<16 | 60
	basicGet          method = 60<<16 | 70
	basicGetOK        method = 60<<16 | 71
	basicAck          method = 60<<16 | 80
	basicReject       method = 60<<16 | 90
	basicRecoverAsync method = 60<<16 | 100
	basicRecover      method = 60<<16 | 110
	basicNack         method = 60<<16 | 120
	confirmSelect     method = 85<<16 | 10
	txSelect          method = 90<<16 | 10
	txCommit          method = 90<<16 | 20
	txCommitOK        method = 90<<16 | 21
	txRollback        method = 90<<16 | 30
)

// ok is the answer to a request.
func (m method) ok() method { return m + 1 }

func (f *fields) method() method {
	if id := f.take(4); id != nil {
		return method(binary.BigEndian.Uint32(id))
	}
	return 0
}
