// This consumer takes its messages with auto-ack, so what is on its way when a connection breaks is gone. It fails by auto-ack-loss.
package main

import (
	"cmp"
	"log"
	"os"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

var queue = cmp.Or(os.Getenv("QUEUE"), "orders")

func main() {
	for ; ; time.Sleep(200 * time.Millisecond) {
		log.Print(consume())
	}
}

func consume() error {
	conn, err := amqp.Dial(os.Getenv("AMQP_URL"))
	if err != nil {
		return err
	}
	defer conn.Close()
	channel, err := conn.Channel()
	if err != nil {
		return err
	}
	if _, err := channel.QueueDeclare(queue, true, false, false, false, amqp.Table{"x-queue-type": "quorum"}); err != nil {
		return err
	}
	deliveries, err := channel.Consume(queue, "", true, false, false, false, nil)
	if err != nil {
		return err
	}
	for delivery := range deliveries {
		log.Printf("handled %s", delivery.MessageId)
	}
	return amqp.ErrClosed
}
