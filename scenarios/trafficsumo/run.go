package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/scenarios/traffic"
)

const (
	// The namespace is private and the runs take turns, so the port is free.
	port     = "18813"
	allGreen = 1800
	// A signal gives each vehicle greenSeconds, and from steadyRate on stays green.
	greenSeconds, steadyRate = 2, 1200
	maxSeconds               = 2 * 24 * 60 * 60
)

var start = time.Date(2026, time.March, 2, 7, 0, 0, 0, time.UTC)

// run returns the total time spent under a policy, once the road is empty.
func (s *scenario) run(ctx context.Context, policy string, seed int) (float64, error) {
	const trips = "portent-trips.xml"
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var said strings.Builder
	sumo := s.command(ctx, "sumo", "-c", s.Config, "--seed", strconv.Itoa(seed), "--tripinfo-output", trips, "--remote-port", port, "--no-warnings")
	if sumo.Stderr = &said; sumo.Start() != nil {
		return 0, errors.New("sumo cannot be started; install Eclipse SUMO")
	}
	ended := make(chan error, 1)
	go func() {
		ended <- sumo.Wait()
		stop()
	}()
	conn, err := dial(ctx)
	if err == nil {
		defer conn.Close()
		err = s.drive(&traci{conn: conn}, policy)
	}
	if err != nil {
		stop()
	}
	if err = errors.Join(err, <-ended); err != nil {
		return 0, fmt.Errorf("%s, seed %d: %w\n%s", policy, seed, err, &said)
	}
	return s.timeSpent(trips)
}

// dial waits for SUMO to listen.
func dial(ctx context.Context) (net.Conn, error) {
	for {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+port)
		if err == nil {
			return conn, nil
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// meter is a signal at work.
type meter struct {
	signal
	rate, queue float64
	// credit is the share of a vehicle that the rate has earned, and green the seconds of it that are left.
	credit float64
	green  int
}

// state returns the light for the next second.
func (m *meter) state() string {
	if m.rate >= steadyRate {
		return "G"
	}
	if m.credit += m.rate / 3600; m.credit >= 1 {
		m.credit, m.green = m.credit-1, greenSeconds
	}
	if m.green--; m.green >= 0 {
		return "G"
	}
	return "r"
}

func (s *scenario) drive(t *traci, policy string) error {
	var meters []*meter
	for _, signal := range s.Signals {
		m := &meter{signal: signal, rate: allGreen}
		if meters = append(meters, m); policy == traffic.Fixed && m.FixedRate > 0 {
			m.rate = m.FixedRate
		}
	}
	stations, controller := newStations(s.Sensors), traffic.NewController(s.network)
	var period []traffic.Reading
	for second, left := 1, 1.0; left > 0; second++ {
		if second > maxSeconds {
			return errors.New("the road is not empty after two days")
		}
		for _, m := range meters {
			t.setSignal(m.ID, m.state())
		}
		if err := t.stepTo(float64(second)); err != nil {
			return err
		}
		t.number(getSimulation, vehiclesLeft, "", &left)
		for _, m := range meters {
			if m.Alinea != nil {
				t.number(getEdge, vehicleCount, m.Alinea.QueueEdge, &m.queue)
			}
		}
		if err := stations.sample(t); err != nil {
			return err
		}
		now := start.Add(time.Duration(second) * time.Second)
		if second%countSeconds == 0 {
			period = append(period, stations.read(now.Add(-countSeconds*time.Second/2))...)
		}
		if second%periodSeconds == 0 {
			if err := decide(policy, controller, meters, period, now); err != nil {
				return err
			}
			period = nil
		}
	}
	return t.close()
}

func decide(policy string, controller *traffic.Controller, meters []*meter, period []traffic.Reading, now time.Time) error {
	for _, m := range meters {
		if policy == traffic.Alinea && m.Alinea != nil {
			m.alinea(period)
		}
	}
	if policy != traffic.Full {
		return nil
	}
	derived, err := controller.Decide(period, now)
	for _, e := range derived {
		sensor, rate, isAction := traffic.RateIn(e)
		for _, m := range meters {
			if isAction && m.PassageSensor == sensor {
				m.rate = rate
			}
		}
	}
	return err
}

// alinea is the classic law on occupancy, kept from winding up, with an override by the true queue.
func (m *meter) alinea(period []traffic.Reading) {
	passage, _ := traffic.Mean(period, m.PassageSensor)
	arrivals, _ := traffic.Mean(period, m.Alinea.QueueSensor)
	_, occupancy := traffic.Mean(period, m.Alinea.Sensor)
	const perHour = 3600 / countSeconds
	rate := min(m.rate, perHour*passage+200) + 70*100*(m.Alinea.Occupancy-occupancy)
	override := perHour*arrivals - (m.Alinea.QueueLimit-m.queue)*3600/periodSeconds
	m.rate = min(max(rate, override, 180), allGreen)
}
