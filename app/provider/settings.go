package provider

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// Settings are the values of a list of fields, by name. A value that is not set is absent.
type Settings map[string]string

// UnmarshalJSON takes a number as its digits, null as empty, and a list as its items joined by commas.
func (s *Settings) UnmarshalJSON(data []byte) error {
	var values map[string]OneOrMany[Text]
	if err := json.Unmarshal(data, &values); err != nil {
		return fmt.Errorf("each value must be text, a number or a list of them: %w", err)
	}
	*s = make(Settings, len(values))
	for name, items := range values {
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = string(item)
		}
		(*s)[name] = strings.Join(texts, ",")
	}
	return nil
}

// A Field is one setting of a connection, or one detail of a registration.
type Field struct {
	Name        string
	Type        FieldType
	Label, Help lang.Text
	Required    bool
	Rare        bool     // few accounts need it, so a form folds it away until it has a value
	Choices     []string // for FieldChoice; the first is the default
}

// A FieldType decides how a value is asked for and checked.
type FieldType int

// The field types.
const (
	FieldText FieldType = iota
	// FieldSecret is never read back.
	FieldSecret
	// FieldURL is somewhere that credentials are sent, so changing it means entering them again.
	FieldURL
	// FieldNetworks is a list of addresses and CIDRs.
	FieldNetworks
	FieldChoice
	// FieldCertificate holds PEM certificates to trust for this account's API, beside the system's.
	FieldCertificate
)

// BaseURL is the name of the setting that every provider takes.
const BaseURL = "base_url"

// BaseURLField describes [BaseURL].
func BaseURLField() Field {
	return Field{
		Name: BaseURL, Type: FieldURL, Label: lang.T("API address", "Adresse de l’API"),
		Help: lang.T("Leave empty unless your provider gave you another.", "Laissez vide, sauf si votre fournisseur vous en a donné une autre."),
	}
}

// The longest values taken.
const (
	maxValue       = 2048
	maxCertificate = 32 << 10
)

// CleanSettings trims values as they were pasted, drops the empty ones and checks the rest against their
// fields. Errors name the field after prefix, as in "settings.api_key".
func CleanSettings(prefix string, fields []Field, values Settings) (Settings, error) {
	clean := Settings{}
	for _, field := range fields {
		value, err := field.clean(prefix+"."+field.Name, values[field.Name])
		if err != nil {
			return nil, err
		}
		if value != "" {
			clean[field.Name] = value
		}
	}
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	for name, value := range values {
		if value != "" && !slices.Contains(names, name) {
			message := lang.T("This provider has no such field. It takes: %s.", "Ce fournisseur n’a pas ce champ. Il accepte : %s.")
			return nil, fault.Invalid(fmt.Sprintf("%s.%.60s", prefix, name), message.With("["+strings.Join(names, ", ")+"]"))
		}
	}
	for _, field := range fields {
		if field.Required && clean[field.Name] == "" {
			return nil, fault.Required(prefix + "." + field.Name)
		}
	}
	return clean, nil
}

func (f Field) clean(name, value string) (string, error) {
	switch value = strings.TrimSpace(value); {
	case value == "":
		return "", nil
	case f.Type == FieldCertificate && len(value) > maxCertificate:
		return "", fault.TooLong(name, maxCertificate)
	case f.Type == FieldCertificate:
		return value, nil
	case f.Type == FieldNetworks:
		value = strings.Join(SplitList(value), ",")
		if _, err := ParseNetworks(value); err != nil {
			return "", fault.Invalid(name, lang.T(
				"List IP addresses or CIDRs, such as 196.201.214.0/24.", "Indiquez des adresses IP ou des CIDR, comme 196.201.214.0/24."))
		}
	case f.Type == FieldChoice:
		i := slices.IndexFunc(f.Choices, func(choice string) bool { return strings.EqualFold(choice, value) })
		if i < 0 {
			return "", fault.Invalid(name, lang.T("Choose one of: %s.", "Choisissez parmi : %s.").With(strings.Join(f.Choices, ", ")))
		}
		value = f.Choices[i]
	}
	return fault.Line(name, value, maxValue)
}

// SplitList splits at commas, semicolons and white space.
func SplitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}

// ParseNetworks reads a list of addresses and CIDRs.
func ParseNetworks(text string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for _, item := range SplitList(text) {
		network, err := netip.ParsePrefix(item)
		if address, bare := netip.ParseAddr(item); bare == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not an IP address or a CIDR", item)
		}
		networks = append(networks, network.Masked())
	}
	return networks, nil
}
