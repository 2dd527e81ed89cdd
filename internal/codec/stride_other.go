//go:build !amd64

package codec

import "github.com/portent-cep/portent/internal/event"

var canStride = false

func takeStrides([]stride, string, int, *event.Value) (left, end int) { return 0, failed }
