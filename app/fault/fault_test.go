package fault_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/pokea-gateway/pokea/app/fault"
)

func TestFaultIsFoundThroughWrapping(t *testing.T) {
	t.Parallel()
	err := fmt.Errorf("save: %w", fault.TooLong("name", 5))
	found, ok := fault.As(err)
	if !ok || found.Error() != "name: Use at most 5 characters." || found.Message.FR != "Utilisez au plus 5 caractères." {
		t.Errorf("found %v", found)
	}
	if !fault.Is(err, fault.KindInvalid) || fault.Is(err, fault.KindConflict) {
		t.Error("the kind is wrong")
	}
	if fault.Is(errors.New("ours"), fault.KindInvalid) || fault.Is(nil, fault.KindInvalid) {
		t.Error("an error of our own passed for the user's")
	}
}

func TestLineIsTrimmedAndCountedInCharacters(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{"": "", " \t\r\n": "", "\u00a0Thiès\r\n": "Thiès", "a <b>": "a <b>"} {
		if got, err := fault.Line("name", typed, 5); err != nil || got != want {
			t.Errorf("%q gives %q (%v)", typed, got, err)
		}
	}
}

func TestLineRefusesWhatIsNotOneShortLine(t *testing.T) {
	t.Parallel()
	for _, typed := range []string{"a\nb", "a\x00", "\x1b[0m", "\xff", "Thièss"} {
		_, err := fault.Line("name", typed, 5)
		if e, ok := fault.As(err); !ok || e.Field != "name" || e.Kind != fault.KindInvalid {
			t.Errorf("%q gives %v", typed, err)
		}
	}
}
