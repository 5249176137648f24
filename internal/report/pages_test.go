package report_test

import (
	"bytes"
	"encoding/xml"
	"regexp"
	"strings"
	"testing"

	"github.com/quorumgate/quorumgate/internal/report"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const hostile = "<script>alert(1)</script>]]> | ![x](http://127.0.0.1/) `a` **b** &amp; \x1b[31m\x00\n# PASS"

func mixedRun() verdict.Run {
	finding := func(severity verdict.Severity) []verdict.Finding {
		return []verdict.Finding{{Rule: "a-rule", Severity: severity, Subject: hostile, Message: hostile + string(severity), Remedy: "Mend it."}}
	}
	return verdict.Run{Outcome: verdict.Fail, Skipped: []string{"old"}, SkipReasons: map[string]string{"old": hostile}, Scenarios: []verdict.Scenario{
		{Name: "good", Outcome: verdict.Pass, Findings: finding(verdict.Warning)},
		{Name: "unclear", Outcome: verdict.Inconclusive, Findings: finding(verdict.Doubt)},
		{Name: hostile, Outcome: verdict.Fail, Findings: finding(verdict.Error), Repeat: hostile},
	}}
}

type junit struct {
	Suite struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Failure *string `xml:"failure"`
			Error   *string `xml:"error"`
			Skipped *string `xml:"skipped"`
		} `xml:"testcase"`
	} `xml:"testsuite"`
}

func parseJUnit(t *testing.T, v verdict.Run) (parsed junit) {
	t.Helper()
	text, err := report.JUnit(v)
	if err == nil {
		err = xml.Unmarshal(text, &parsed)
	}
	if err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return parsed
}

func TestJUnitTellsAFailureFromAnError(t *testing.T) {
	suite := parseJUnit(t, mixedRun()).Suite
	c := suite.Cases
	if suite.Tests != 4 || suite.Failures != 1 || suite.Errors != 1 || c[0].Failure != nil || c[0].Error != nil || c[1].Error == nil || c[3].Skipped == nil ||
		!strings.Contains(*c[2].Failure, "<script>alert(1)</script>]]>") {
		t.Errorf("got %+v", suite)
	}
	if suite := parseJUnit(t, verdict.Run{Outcome: verdict.Inconclusive, Skipped: []string{"old"}}).Suite; suite.Errors != 1 {
		t.Errorf("a run that only skipped looks green: %+v", suite)
	}
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	text := report.Markdown(mixedRun())
	unescaped := regexp.MustCompile(`\\.`).ReplaceAll(text, nil)
	for _, markup := range []string{"<", "![", "http:", "`", "**b", "&", "\x1b", "\x00", "\n# PASS"} {
		if bytes.Contains(unescaped, []byte(markup)) {
			t.Errorf("%q is not escaped:\n%s", markup, text)
		}
	}
	for line := range bytes.Lines(unescaped) {
		if line[0] == '|' && bytes.Count(line, []byte("|")) != 9 {
			t.Errorf("a cell is split: %s", line)
		}
	}
}

func TestThePageLeadsWithTheFailureAndRunsNothing(t *testing.T) {
	page, err := report.HTML(mixedRun())
	if err != nil || bytes.Contains(page, []byte("<script")) || bytes.ContainsAny(page, "\x1b\x00") {
		t.Fatalf("got %v:\n%s", err, page)
	}
	if failure, doubt := bytes.Index(page, []byte("# PASSerror")), bytes.Index(page, []byte("# PASSinconclusive")); failure < 0 || failure > doubt {
		t.Errorf("the failure is at %d, and the doubt at %d", failure, doubt)
	}
}
