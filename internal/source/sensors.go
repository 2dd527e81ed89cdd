package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Sensors is SPEEDD's sensor table: the location, the dmPartition and the lane for each sensorId.
type Sensors map[string][3]string

// maxSensorsSize is small because a journal keeps the table with each batch of records.
const maxSensorsSize = 256 << 10

// OpenSensors reads a CSV file whose first columns are location, sensorId, dmPartition and lane. A sensor's last row counts.
func OpenSensors(path string) (Sensors, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSensorsSize+1))
	if err != nil {
		return nil, err
	}
	sensors, err := readSensors(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return sensors, nil
}

func readSensors(text []byte) (Sensors, error) {
	if err := RefuseBinary(text); err != nil {
		return nil, err
	}
	switch {
	case len(text) > maxSensorsSize:
		return nil, errors.New("a sensor table may have 256 KiB")
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("it is not UTF-8 text; save it as CSV in UTF-8")
	}
	sensors := Sensors{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		switch row, err := splitLoopRow(line); {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		case strings.Join(row, "") == "" || namesDelimiter(line):
		case len(row) < 4 || row[1] == "" || row[3] == "":
			return nil, fmt.Errorf("line %d: a row needs a location, a sensorId, a dmPartition and a lane", i+1)
		case strings.EqualFold(row[1], "sensorId"):
		case strings.EqualFold(row[0], "sensorId") || strings.EqualFold(row[2], "sensorId") || strings.EqualFold(row[3], "sensorId"):
			return nil, fmt.Errorf("line %d: the columns must be in the order location, sensorId, dmPartition, lane", i+1)
		default:
			sensors[sensorID(row[1])] = [3]string{row[0], row[2], row[3]}
		}
	}
	if len(sensors) == 0 {
		return nil, errors.New("it lists no sensor")
	}
	return sensors, nil
}
