package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	rabbithole "github.com/michaelklishin/rabbit-hole/v3"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/topology"
)

const (
	apiPatience    = 30 * time.Second
	importPatience = 5 * time.Minute
)

// ErrRefused means that the broker understood a request, and will not have it.
var ErrRefused = errors.New("the broker refuses it")

// bound gives requests a context, which the client library has no way to.
type bound struct {
	ctx       context.Context
	transport http.RoundTripper
}

func (b bound) RoundTrip(request *http.Request) (*http.Response, error) {
	return b.transport.RoundTrip(request.WithContext(b.ctx))
}

// manage calls the node's management API.
func (n *Node) manage(ctx context.Context, doing string, call func(*rabbithole.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, apiPatience)
	defer cancel()
	api, err := rabbithole.NewTLSClient("http://"+n.Management.String(), n.AMQP.Login.User, n.AMQP.Login.Password, bound{ctx, n.api})
	if err == nil {
		err = call(api)
	}
	if answer, ok := errors.AsType[rabbithole.ErrorResponse](err); ok && answer.StatusCode == http.StatusBadRequest {
		err = fmt.Errorf("%w: %s", ErrRefused, answer.Reason)
	}
	if err != nil {
		return fmt.Errorf("%s on %s: %w", doing, n.Name, err)
	}
	return nil
}

func (n *Node) putPolicy(ctx context.Context, name, pattern string, definition broker.Table) error {
	return n.manage(ctx, "setting the policy "+name, func(api *rabbithole.Client) error {
		response, err := api.PutPolicy("/", name, rabbithole.Policy{Pattern: pattern, ApplyTo: "queues", Definition: rabbithole.PolicyDefinition(definition)})
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
}

// Monitored is what the management API says that a queue holds. It lags by seconds.
func (n *Node) Monitored(ctx context.Context, queue string) (ready, unacked int, err error) {
	err = n.manage(ctx, "reading the metrics of "+queue, func(api *rabbithole.Client) error {
		info, err := api.GetQueue("/", queue)
		if err == nil {
			ready, unacked = info.MessagesReady, info.MessagesUnacknowledged
		}
		return err
	})
	return ready, unacked, err
}

// Import loads definitions as an operator does. It returns ErrRefused if the broker gives up on any of them.
func (n *Node) Import(ctx context.Context, definitions topology.Object) error {
	body, err := json.Marshal(definitions)
	if err != nil {
		return err
	}
	// Not through the client library, whose types would change what is sent.
	ctx, cancel := context.WithTimeout(ctx, importPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+n.Management.String()+"/api/definitions", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.SetBasicAuth(n.AMQP.Login.User, n.AMQP.Login.Password)
	request.Header.Set("Content-Type", "application/json")
	response, err := n.api.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("importing definitions on %s: %w", n.Name, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("%w, with status %d; its log says why", ErrRefused, response.StatusCode)
	}
	return nil
}
