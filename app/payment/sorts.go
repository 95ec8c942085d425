package payment

import (
	"regexp"
	"slices"
	"strings"
)

// The sorts of id that have no mark of their own.
const (
	sortDigits = "digits"
	sortText   = "text"
)

var idPrefix = regexp.MustCompile(`^[a-z][a-z0-9]{0,3}[_-]`)

// sortOf names the sort of an id: a prefix such as "cos-", digits alone, or the first separator that it uses.
func sortOf(text string) string {
	if prefix := idPrefix.FindString(strings.ToLower(text)); prefix != "" || text == "" {
		return prefix
	}
	if strings.Trim(text, "0123456789") == "" {
		return sortDigits
	}
	separator := strings.IndexAny(text, "._-/")
	return sortText + text[max(separator, 0):separator+1]
}

// IDSorts returns the sorts of id that a payment or a line has. Ids of two sorts say nothing of each other.
func (f *Facts) IDSorts() []string {
	sorts := []string{sortOf(string(f.TransactionID)), sortOf(string(f.Receipt))}
	return slices.DeleteFunc(sorts, func(sort string) bool { return sort == "" })
}

// HasIDSort reports whether one of f's ids is of one of some sorts.
func (f *Facts) HasIDSort(sorts []string) bool {
	return slices.ContainsFunc(f.IDSorts(), func(sort string) bool { return slices.Contains(sorts, sort) })
}

// TellApart reports whether a line and a payment that share no id have two of one series, and so are two payments.
// It errs towards no: unmarked ids must also have one length and one role.
func (r Rules) TellApart(line, p *Facts) bool {
	oneSeries := func(x, y string, oneRole bool) bool {
		sort := sortOf(x)
		marked := sort != sortDigits && sort != sortText
		return sort != "" && sort == sortOf(y) && (marked && (oneRole || !r.MerchantIDs) || oneRole && len(x) == len(y))
	}
	// A mapped column may hold either id, so its line has the one text as both.
	eitherID := string(line.TransactionID) == string(line.Receipt)
	return oneSeries(string(line.Receipt), string(p.Receipt), true) ||
		oneSeries(string(line.TransactionID), string(p.TransactionID), !eitherID || p.Receipt != "") ||
		oneSeries(string(line.Receipt), string(p.TransactionID), false) ||
		oneSeries(string(line.TransactionID), string(p.Receipt), false)
}
