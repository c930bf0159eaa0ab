package cron

// Words says in English when e fires, such as "at 08:51 on Thursday". It names no zone.
func (e Expr) Words() string { return e.strict }
