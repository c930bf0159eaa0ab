package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
)

// Size is a number of bytes. Every unit is binary, as in Docker.
type Size int64

const (
	// No worker runs in less than Docker's minimum, so a smaller number must have lost its unit.
	minBareSize = 6 * units.MiB
	maxSize     = units.PiB
)

var sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+) *(?:([kmgtp])i?)?(b?)$`)

func (s *Size) parse(text string, _ Dirs) error {
	parts := sizePattern.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return fmt.Errorf("is %s, which is not a size: write one such as 512MiB or 4GiB", quote(text))
	}
	number := parts[1]
	unit := parts[2] + parts[3]
	// The amount is checked separately, because RAMInBytes overflows without an error.
	amount, _ := strconv.ParseFloat(number, 64)
	scale, _ := units.RAMInBytes("1" + unit)
	bytes := amount * float64(scale)
	switch {
	case bytes > maxSize:
		return fmt.Errorf("is %s, and the limit is 1PiB", quote(text))
	case unit == "" && bytes > 0 && bytes < minBareSize:
		return fmt.Errorf("is %s with no unit, which means bytes: write %[1]sMiB or %[1]sGiB", number)
	default:
		*s = Size(bytes)
		return nil
	}
}

// Floor is a minimum size, or -1 for none, which is written as off or 0.
type Floor int64

func (f *Floor) parse(text string, dirs Dirs) error {
	var size Size
	if on, err := parseBool(text); err != nil || on {
		if err := size.parse(text, dirs); err != nil {
			return fmt.Errorf("%w, or off", err)
		}
	}
	*f = Floor(cmp.Or(size, -1))
	return nil
}

// Duration is a length of time above zero.
type Duration time.Duration

func (d *Duration) parse(text string, _ Dirs) error {
	if n, err := parseNumber(text); err == nil && n > 0 {
		return fmt.Errorf("is %s with no unit: write %[1]ss for seconds or %[1]sm for minutes", text)
	}
	length, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	switch {
	case err != nil:
		return fmt.Errorf("is %s, which is not a duration: use h, m and s, as in 90s or 1h30m", quote(text))
	case length <= 0:
		return fmt.Errorf("is %s, and must be above zero: write 1s for a short time, or leave the key out for the default", quote(text))
	}
	*d = Duration(length)
	return nil
}

// Variable is the name of an environment variable.
type Variable string

var variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (v *Variable) parse(text string, _ Dirs) error {
	if !variablePattern.MatchString(text) {
		return errors.New("is not the name of an environment variable: write only the name, such as GITHUB_TOKEN, without a $ or the value")
	}
	*v = Variable(text)
	return nil
}

// Address is HOST:PORT, or "off".
type Address string

func (a *Address) parse(text string, _ Dirs) error {
	if strings.EqualFold(text, "off") {
		*a = "off"
		return nil
	}
	_, port, splitErr := net.SplitHostPort(text)
	if _, err := strconv.ParseUint(port, 10, 16); splitErr != nil || err != nil {
		return fmt.Errorf("is %s, which is not an address: write one such as 127.0.0.1:8484, or off", quote(text))
	}
	*a = Address(text)
	return nil
}

// Price is an amount of money, in no particular currency.
type Price float64

func (p *Price) parse(text string, _ Dirs) error {
	n, err := parseNumber(text)
	if err != nil || n < 0 {
		return fmt.Errorf("is %s, and must be a number such as 0.12, with a point and no currency sign", quote(text))
	}
	*p = Price(n)
	return nil
}

// Weight is a whole number above zero.
type Weight int

func (w *Weight) parse(text string, _ Dirs) error {
	n, err := parseInteger(text)
	if err != nil {
		return err
	}
	if n < 1 {
		return fmt.Errorf("is %d, and must be at least 1: to pause a profile, set its max to 0", n)
	}
	*w = Weight(n)
	return nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("is %s, and must be true or false", quote(text))
}

func parseInteger(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("is %s, which is too large", quote(text))
	case err != nil:
		return 0, fmt.Errorf("is %s, and must be a whole number", quote(text))
	}
	return n, nil
}

var numberPattern = regexp.MustCompile(`^[+-]?(\d{1,18}(\.\d{0,18})?|\.\d{1,18})$`)

func parseNumber(text string) (float64, error) {
	if !numberPattern.MatchString(text) {
		return 0, fmt.Errorf("is %s, and must be a number such as 2 or 0.5", quote(text))
	}
	return strconv.ParseFloat(text, 64)
}

// quote returns the start of a user's text, quoted so that it is safe to print.
func quote(text string) string { return fmt.Sprintf("%.60q", text) }
