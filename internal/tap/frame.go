package tap

import (
	"encoding/binary"
	"fmt"
)

const (
	frameHead = 7
	frameEnd  = 0xCE
	// usualFrame is RabbitMQ's default frame_max, and maxFrame the most that a tap holds, whatever was agreed.
	usualFrame = 128 << 10
	maxFrame   = 16 << 20
)

type frameKind byte

const (
	methodFrame    frameKind = 1
	headerFrame    frameKind = 2
	bodyFrame      frameKind = 3
	heartbeatFrame frameKind = 8
)

type frame struct {
	kind    frameKind
	channel uint16
	payload []byte
}

// parseFrame reads the frame at the start of data. If size is more than len(data), it is not whole yet, and takes at least that.
func parseFrame(data []byte, limit int) (f frame, size int, _ error) {
	if len(data) < frameHead {
		return f, frameHead, nil
	}
	f.kind, f.channel = frameKind(data[0]), binary.BigEndian.Uint16(data[1:])
	length := binary.BigEndian.Uint32(data[3:])
	switch {
	case f.kind != methodFrame && f.kind != headerFrame && f.kind != bodyFrame && f.kind != heartbeatFrame:
		return f, 0, fmt.Errorf("a frame has the unknown type %d", f.kind)
	case uint64(length) > uint64(limit):
		return f, 0, fmt.Errorf("a frame of %d bytes is over the limit of %d", length, limit)
	}
	if size = frameHead + int(length) + 1; len(data) < size {
		return f, size, nil
	}
	if data[size-1] != frameEnd {
		return f, 0, fmt.Errorf("a frame of %d bytes does not end where it says", length)
	}
	f.payload = data[frameHead : size-1]
	return f, size, nil
}

// greetingSize is that of the protocol header, which a client sends first.
const greetingSize = 8

// protocolOf names what a client speaks, or is empty for AMQP 0-9-1. It is false for what no AMQP client would send.
func protocolOf(greeting [greetingSize]byte) (name string, isAMQP bool) {
	switch text := string(greeting[:]); {
	case text == "AMQP\x00\x00\x09\x01", text == "AMQP\x01\x01\x00\x09": // the broker takes 0-9 for the same
		return "", true
	case text[:2] == "\x16\x03":
		return "TLS", true
	case text[:4] == "AMQP" && text[5:] == "\x01\x00\x00":
		return "AMQP 1.0", true
	case text[:4] == "AMQP":
		return "another version of AMQP", true
	}
	return "", false
}
