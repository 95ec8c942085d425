package provider

import "github.com/pokea-gateway/pokea/app/payment"

// A PartialLister is a Lister that cannot show every payment under an id that Pokea holds.
type PartialLister interface {
	// Lists reports whether a complete listing of its time would name this paid payment.
	Lists(Account, *payment.Payment) bool
}

// A Renamer is a Lister whose lines may carry another id than the callbacks for the same payments. Once an account
// uses such ids, an unknown line may be a payment whose callback is still to come, so it is not announced.
type Renamer interface {
	// OtherIDs returns what those ids start with, and whether the settings already show that the account uses them.
	OtherIDs(Account) (prefix string, used bool)
}

// A Numbered provider prints the account's number on its statements.
type Numbered interface {
	// Numbers returns those that the account may have.
	Numbers(Settings) []string
}
