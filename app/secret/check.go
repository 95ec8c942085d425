package secret

// SealedKeysSQL selects what [Fits] takes.
const SealedKeysSQL = `SELECT sealed FROM data_keys`

// Fits reports whether the operator's key opens a database or a backup with these sealed data keys.
func Fits(operator Key, sealed [][]byte) bool {
	keys := make(ring, len(sealed))
	for i := range keys {
		keys[i].Sealed = sealed[i]
	}
	_, _, err := keys.open(operator)
	return err == nil
}
