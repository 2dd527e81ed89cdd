package ruletest

import (
	"encoding/xml"
	"strings"
)

// FileReport is a Report with the paths of its test file and its rules.
type FileReport struct {
	File  string `json:"file"`
	Rules string `json:"rules"`
	*Report
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	File    string       `xml:"file,attr"`
	Line    int          `xml:"line,attr,omitempty"`
	Failure *junitDetail `xml:"failure"`
	Error   *junitDetail `xml:"error"`
}

type junitDetail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit returns a suite for each file. A file with problems is one test with an error.
func JUnit(files []FileReport) ([]byte, error) {
	var all struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}
	for _, f := range files {
		suite := f.suite()
		all.Suites = append(all.Suites, suite)
		all.junitCounts = junitCounts{all.Tests + suite.Tests, all.Failures + suite.Failures, all.Errors + suite.Errors}
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}

func (f FileReport) suite() junitSuite {
	suite := junitSuite{Name: f.File, junitCounts: junitCounts{Failures: f.Failed()}}
	if len(f.Problems) > 0 {
		var text strings.Builder
		f.Print(&text, f.File)
		suite.Errors = 1
		suite.Cases = []junitCase{{Name: f.File, Class: f.File, File: f.File, Error: &junitDetail{Message: f.Problems[0].Message, Text: text.String()}}}
	}
	for _, c := range f.Cases {
		test := junitCase{Name: c.Name, Class: f.File, File: f.File, Line: c.Line}
		if !c.Passed {
			test.Failure = &junitDetail{c.Failures[0].Message, c.Failures[0].Kind, c.details(f.File)}
		}
		suite.Cases = append(suite.Cases, test)
	}
	suite.Tests = len(suite.Cases)
	return suite
}
