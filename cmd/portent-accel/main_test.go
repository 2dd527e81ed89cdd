package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/offload/gpu"
)

func TestWrongCalls(t *testing.T) {
	for call, want := range map[string]string{
		"":                           "--device must be gpu or fpga-sim",
		"--device fpga":              "--device must be gpu or fpga-sim",
		"--device gpu --listen 7411": "--listen must be a host and a port",
		"--devise gpu":               "unknown flag",
		"gpu":                        "unknown command",
	} {
		var said strings.Builder
		if status := execute(t.Context(), append([]string{}, strings.Fields(call)...), &said, &said); status != 2 || !strings.Contains(said.String(), want) {
			t.Errorf("%q: status %d and %q, want 2 and %q", call, status, said.String(), want)
		}
	}
}

func TestWithoutAGPU(t *testing.T) {
	if card, err := gpu.Open(); !errors.Is(err, gpu.ErrAbsent) {
		if err == nil {
			card.Close()
		}
		t.Skip("this machine has a GPU")
	}
	var said strings.Builder
	status := execute(t.Context(), []string{"--device", "gpu", "--listen", "127.0.0.1:0"}, &said, &said)
	if want := "portent-accel: there is no GPU to use: NVIDIA's driver "; status != 1 || !strings.HasPrefix(said.String(), want) {
		t.Errorf("status %d and %q, want 1 and %q", status, said.String(), want)
	}
}
