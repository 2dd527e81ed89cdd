package estimate

// Track is a Kalman filter for a level, and perhaps its slope, that is read at uneven times.
// It has no pointers. Two states need no matrix library, and so no allocation.
type Track struct {
	Level, Slope float64
	// The covariance matrix.
	LevelVariance, Covariance, SlopeVariance float64
}

// Drift is the variance that a level and a slope each gain in a unit of time, as random walks.
type Drift struct{ Level, Slope float64 }

// After returns the prediction for so much later.
func (t Track) After(dt float64, drift Drift) Track {
	return Track{
		Level: t.Level + dt*t.Slope, Slope: t.Slope,
		LevelVariance: t.LevelVariance + dt*(2*t.Covariance+dt*t.SlopeVariance) + drift.Level*dt + drift.Slope*dt*dt*dt/3,
		Covariance:    t.Covariance + dt*t.SlopeVariance + drift.Slope*dt*dt/2,
		SlopeVariance: t.SlopeVariance + drift.Slope*dt,
	}
}

// Given returns the track once the level has been measured, with a variance above 0.
func (t Track) Given(measured, variance float64) Track {
	total, miss := t.LevelVariance+variance, measured-t.Level
	return Track{
		Level: t.Level + miss*(t.LevelVariance/total), Slope: t.Slope + miss*(t.Covariance/total),
		LevelVariance: t.LevelVariance * (variance / total),
		Covariance:    t.Covariance * (variance / total),
		SlopeVariance: max(0, t.SlopeVariance-t.Covariance*(t.Covariance/total)),
	}
}

// Through returns the track whose slope was unknown until this measurement, dt after the track's
// own time. It is the limit of After and Given as the slope's variance grows, so no prior is needed.
func (t Track) Through(measured, variance, dt float64, drift Drift) Track {
	return Track{
		Level: measured, Slope: (measured - t.Level) / dt,
		LevelVariance: variance,
		Covariance:    variance / dt,
		SlopeVariance: (t.LevelVariance+variance+drift.Level*dt)/(dt*dt) + drift.Slope*dt/3,
	}
}
