package history

import (
	"encoding/binary"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

// gapLength stands for the length of a gap's text.
const gapLength = -1

// A chunk is some consecutive lines of a worker. Each is encoded as its time
// less that of the line before, in nanoseconds, then its length and its text.
type chunk struct {
	data  []byte
	count int64
	// last and upto are where it ends in the worker's lines and bytes.
	last, upto int64
	// clock is the time of the last line added.
	clock int64
}

func (c *chunk) add(line backend.Line) {
	before := len(c.data)
	length := int64(len(line.Text))
	if line.Gap {
		length = gapLength
		line.Text = ""
	}
	at := line.Time.UnixNano()
	c.data = binary.AppendVarint(binary.AppendVarint(c.data, at-c.clock), length)
	c.data = append(c.data, line.Text...)
	c.clock = at
	c.count++
	c.last++
	c.upto += int64(len(c.data) - before)
}

func (c *chunk) lines() (lines []Line, err error) {
	text := string(c.data)
	var at int64
	for d := (decoder{rest: c.data}); len(d.rest) > 0; {
		at += d.number()
		length := d.number()
		if d.malformed || length < gapLength || length > int64(len(d.rest)) {
			return nil, errMalformed
		}
		line := Line{Number: c.last - c.count + 1 + int64(len(lines)), Time: time.Unix(0, at), Gap: length == gapLength}
		if !line.Gap {
			line.Text = text[len(text)-len(d.rest):][:length]
			d.rest = d.rest[length:]
		}
		lines = append(lines, line)
	}
	if c.count == 0 || int64(len(lines)) != c.count {
		return nil, errMalformed
	}
	return lines, nil
}

// after returns the chunk without the lines up to a number, which is before its last.
func (c *chunk) after(number int64) (*chunk, error) {
	if number <= c.last-c.count {
		return c, nil
	}
	lines, err := c.lines()
	if err != nil {
		return nil, err
	}
	rest := &chunk{last: number}
	for _, line := range lines[number-(c.last-c.count):] {
		rest.add(backend.Line{Time: line.Time, Text: line.Text, Gap: line.Gap})
	}
	rest.upto = c.upto
	return rest, nil
}

// decoder reads signed varints.
type decoder struct {
	rest      []byte
	malformed bool
}

func (d *decoder) number() int64 {
	value, n := binary.Varint(d.rest)
	if n <= 0 {
		d.rest = nil
		d.malformed = true
		return 0
	}
	d.rest = d.rest[n:]
	return value
}
