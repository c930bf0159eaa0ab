package access

import "time"

// ExpiryWarning is how long before a token expires the operator is warned of it, by doctor and by an alert.
const ExpiryWarning = 14 * 24 * time.Hour
