package db

// Setting returns a value that all processes on the database share, or "" if it has never been set.
func (tx *Tx) Setting(name string) (value string, err error) {
	_, err = tx.Get(`SELECT value FROM settings WHERE name = $1`, name).Into(&value)
	return value, err
}

// SetSetting changes such a value.
func (tx *Tx) SetSetting(name, value string) error {
	_, err := tx.Exec(`
		INSERT INTO settings VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE settings.value <> excluded.value`, name, value)
	return err
}
