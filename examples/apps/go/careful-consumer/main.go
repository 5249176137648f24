// This consumer acks after its work, subscribes again on each connection, and skips a message that has had its effect.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

var queue = cmp.Or(os.Getenv("QUEUE"), "orders")

func main() {
	effects, err := os.Create(filepath.Join(os.Getenv("QUORUMGATE_APP_DIR"), "effects"))
	if err != nil {
		log.Fatal(err)
	}
	// To outlive a crash too, the id and the effect go into one transaction of your database.
	done := map[string]bool{}
	work := func(id string) (err error) {
		if !done[id] {
			_, err = fmt.Fprintln(effects, id)
		}
		done[id] = err == nil
		return err
	}
	for ; ; time.Sleep(200 * time.Millisecond) {
		log.Print(consume(work))
	}
}

func consume(work func(id string) error) error {
	conn, err := amqp.Dial(os.Getenv("AMQP_URL")) // heartbeats are on by default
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
	if err := channel.Qos(10, 0, false); err != nil {
		return err
	}
	deliveries, err := channel.Consume(queue, "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	for delivery := range deliveries {
		if err := work(delivery.MessageId); err != nil {
			return err
		}
		if err := delivery.Ack(false); err != nil {
			return err
		}
	}
	return amqp.ErrClosed
}
