package cluster

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/config"
)

const (
	home             = "/var/lib/rabbitmq"
	userVariable     = "QUORUMGATE_USER"
	passwordVariable = "QUORUMGATE_PASSWORD"
)

//go:embed boot.sh
var bootScript string

// setting is an entry of advanced.config. That file, unlike rabbitmq.conf,
// reads the same on every series, and wins over any conf of the user's or the image's.
type setting struct{ application, key, value string }

// fastTiming is keyed by the name that each setting has in rabbitmq.conf.
var fastTiming = []struct {
	confKey string
	setting
}{
	{"net_ticktime", setting{"kernel", "net_ticktime", "4"}},
	{"raft.adaptive_failure_detector.poll_interval", setting{"aten", "poll_interval", "500"}},
	{"consumer_disconnected_timeout", setting{"rabbit", "consumer_disconnected_timeout", "1000"}},
	{"dead_letter_worker_publisher_confirm_timeout", setting{"rabbit", "dead_letter_worker_publisher_confirm_timeout", "2000"}},
}

func (c *Cluster) nodeEnv(spec Spec, number int, cookie string) []string {
	return []string{
		"HOME=" + home,
		"ERL_INETRC=" + home + "/inetrc",
		"RABBITMQ_ADVANCED_CONFIG_FILE=" + home + "/advanced.config",
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + home + "/enabled_plugins",
		"QUORUMGATE_ADVANCED=" + advancedConfig(nodeSettings(spec, number, c.Login)),
		"QUORUMGATE_INETRC=" + c.layout.inetrc(number),
		"QUORUMGATE_CONF=" + spec.Conf,
		"QUORUMGATE_COOKIE=" + cookie,
		userVariable + "=" + c.Login.User,
		passwordVariable + "=" + c.Login.Password,
	}
}

func nodeSettings(spec Spec, number int, login broker.Login) []setting {
	peers := "rabbit@mq1"
	if number > 1 {
		peers += ", rabbit@" + string(nodeName(number))
	}
	settings := []setting{
		{"rabbit", "default_user", fmt.Sprintf("<<%q>>", login.User)},
		{"rabbit", "default_pass", fmt.Sprintf("<<%q>>", login.Password)},
		{"rabbit", "default_user_tags", "[administrator]"},
		{"rabbit", "default_vhost", `<<"/">>`},
		{"rabbit", "default_permissions", `[<<".*">>, <<".*">>, <<".*">>]`},
		{"rabbit", "tcp_listeners", fmt.Sprintf("[%d]", amqpPort)},
		{"rabbit", "cluster_nodes", "{[" + peers + "], disc}"},
		// A node that ran out of tries would found a cluster of its own.
		{"rabbit", "cluster_formation", "[{peer_discovery_backend, rabbit_peer_discovery_classic_config}, " +
			"{discovery_retry_limit, 10000}, {discovery_retry_interval, 200}]"},
		{"rabbitmq_management", "tcp_config", fmt.Sprintf("[{port, %d}]", managementPort)},
		{"rabbit", "collect_statistics_interval", "5000"},
		{"rabbitmq_management", "disable_management_stats", "false"},
		{"rabbitmq_management_agent", "disable_metrics_collector", "false"},
	}
	for _, fast := range fastTiming {
		if spec.Timing == config.Fast && !confSets(spec.Conf, fast.confKey) {
			settings = append(settings, fast.setting)
		}
	}
	if spec.QuickHeartbeat && spec.Timing == config.Fast && !confSets(spec.Conf, "heartbeat") {
		settings = append(settings, setting{"rabbit", "heartbeat", "3"})
	}
	return settings
}

func confSets(conf, key string) bool {
	return regexp.MustCompile(`(?m)^\s*` + regexp.QuoteMeta(key) + `\s*=`).MatchString(conf)
}

func advancedConfig(settings []setting) string {
	var applications []string
	entries := map[string][]string{}
	for _, s := range settings {
		if entries[s.application] == nil {
			applications = append(applications, s.application)
		}
		entries[s.application] = append(entries[s.application], fmt.Sprintf("{%s, %s}", s.key, s.value))
	}
	for i, application := range applications {
		applications[i] = fmt.Sprintf("{%s, [\n  %s]}", application, strings.Join(entries[application], ",\n  "))
	}
	return "[" + strings.Join(applications, ",\n ") + "]."
}
