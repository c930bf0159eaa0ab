package workflow

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/currency"
)

var (
	budgetForm   = regexp.MustCompile(`^(?:max |up to |<= ?|~ ?)?(.+?) ?(?:/ ?|\b(?:per|a|each|every) )(run|month|mo)$`)
	durationPart = regexp.MustCompile(`^(\d*\.?\d+) ?(?:runner[ -])?(hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s) ?`)
	moneyForm    = regexp.MustCompile(`^([^\d .]*) ?(\d*\.?\d+) ?([^\d ]*)$`)
	thousands    = regexp.MustCompile(`,(\d{3})\b`)
	fraction     = regexp.MustCompile(`(^|[^\d,])0,`) // 0,008 is never eight
	decimalComma = regexp.MustCompile(`,(\d\d?)\b`)

	currencyNames = map[string]string{
		"$": "USD", "us$": "USD", "dollar": "USD", "dollars": "USD", "€": "EUR", "euro": "EUR", "euros": "EUR", "£": "GBP",
	}
)

// Budget is what a schedule may cost.
type Budget struct {
	// Amount is in Currency, an ISO code such as USD. With no Currency, it is in minutes.
	Amount   float64
	Currency string
	// PerRun is false for a monthly budget.
	PerRun bool
}

// String is the standard form, such as "30 min/run" or "5 USD/month".
func (b Budget) String() string {
	period := "/month"
	if b.PerRun {
		period = "/run"
	}
	return strconv.FormatFloat(b.Amount, 'f', -1, 64) + " " + cmp.Or(b.Currency, "min") + period
}

// parseBudget reads a budget in lower case, with single spaces.
func parseBudget(text string) (*Budget, error) {
	text = fraction.ReplaceAllString(text, "${1}0.")
	text = decimalComma.ReplaceAllString(thousands.ReplaceAllString(text, "$1"), ".$1")
	if m := budgetForm.FindStringSubmatch(strings.Replace(text, " monthly", "/month", 1)); m != nil {
		b := Budget{Amount: parseMinutes(m[1]), PerRun: m[2] == "run"}
		if b.Amount == 0 {
			b.Amount, b.Currency = parseMoney(m[1])
		}
		if b.Amount > 0 && b.Amount < math.MaxInt32 {
			return &b, nil
		}
	}
	return nil, errors.New("write minutes or money above zero, per run or per month, such as 30 min/run or $5/month")
}

// parseMinutes reads a duration such as "1h 30m". Zero means that it is none.
func parseMinutes(text string) (minutes float64) {
	for text != "" {
		m := durationPart.FindStringSubmatch(text)
		if m == nil {
			return 0
		}
		n, _ := strconv.ParseFloat(m[1], 64) // too large a number is infinite, which the caller refuses
		switch m[2][0] {
		case 'h':
			n *= 60
		case 's':
			n /= 60
		}
		minutes += n
		text = text[len(m[0]):]
	}
	return minutes
}

// parseMoney reads a sum such as "$5", "5 eur" or "$5 cad". Zero means that it is none.
func parseMoney(text string) (amount float64, code string) {
	m := moneyForm.FindStringSubmatch(text)
	if m == nil || (m[1] != "" && m[3] != "" && currencyNames[m[1]] == "") {
		return 0, ""
	}
	name := cmp.Or(m[3], m[1])
	unit, err := currency.ParseISO(cmp.Or(currencyNames[name], name))
	if err != nil {
		return 0, ""
	}
	amount, _ = strconv.ParseFloat(m[2], 64)
	return amount, unit.String()
}
