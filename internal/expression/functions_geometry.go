package expression

import (
	"math"

	"github.com/portent-cep/portent/internal/event"
)

const earthRadiusMiles = 3958.761

var geometryFunctions = []*function{
	{
		signature: "Distance(x1 double, y1 double, x2 double, y2 double) double", doc: "The straight distance between two points.",
		example: "Distance(0, 0, 3, 4)", gives: "5.0",
		run: func(in call) (event.Value, error) {
			return double(length(in.double(2)-in.double(0), in.double(3)-in.double(1)))
		},
	},
	{
		signature: "Angle(x1 double, y1 double, x2 double, y2 double) double",
		doc:       "The direction of the second point from the first, in degrees anticlockwise: north is 90, east 360. NaN if they coincide.",
		example:   "Angle(0, 0, -1, 0)", gives: "180.0",
		run: func(in call) (event.Value, error) {
			dx, dy := in.double(2)-in.double(0), in.double(3)-in.double(1)
			if dx == 0 && dy == 0 {
				return double(math.NaN())
			}
			degrees := math.Atan2(dy, dx) * 180 / math.Pi
			if degrees <= 0 {
				degrees += 360
			}
			return double(degrees)
		},
	},
	{
		signature: "Center(x double, y double...) doubles", doc: "The mean of the points `x1, y1, x2, y2, …`.",
		example: "Center(0, 0, 4, 2)", gives: "[2.0, 1.0]",
		counts: &counts{"an even number of arguments", func(n int) bool { return n%2 == 0 }},
		run: func(in call) (event.Value, error) {
			var sums [2]float64
			for i := range in.args {
				sums[i%2] += in.double(i)
			}
			points := float64(len(in.args) / 2)
			return array([]event.Value{event.DoubleValue(sums[0] / points), event.DoubleValue(sums[1] / points)})
		},
	},
	{
		signature: "InsideCircle(x double, y double, radius double, cx double, cy double) boolean",
		doc:       "Whether the point is in the circle around `cx, cy`, or on it.",
		example:   "InsideCircle(3, 4, 5, 0, 0)", gives: "true",
		run: func(in call) (event.Value, error) {
			return boolean(length(in.double(0)-in.double(3), in.double(1)-in.double(4)) <= in.double(2))
		},
	},
	{
		signature: "InsideRectangle(x double, y double, left double, top double, right double, bottom double) boolean",
		doc:       "Whether the point is in the rectangle, or on its edge. `top` is above `bottom`.",
		example:   "InsideRectangle(1, 1, 0, 2, 4, 0)", gives: "true",
		run: func(in call) (event.Value, error) {
			x, y := in.double(0), in.double(1)
			return boolean(in.double(2) <= x && x <= in.double(4) && in.double(5) <= y && y <= in.double(3))
		},
	},
	{
		signature: "GeographicDistance(lat1 double, lon1 double, lat2 double, lon2 double) double",
		doc:       "The distance over the globe in **miles**, from degrees.",
		example:   "Round(GeographicDistance(51.5, -0.13, 48.86, 2.35))", gives: "213",
		run: func(in call) (event.Value, error) {
			radians := func(i int) float64 { return in.double(i) * math.Pi / 180 }
			north, east := math.Sin((radians(2)-radians(0))/2), math.Sin((radians(3)-radians(1))/2)
			haversine := float64(north*north) + float64(math.Cos(radians(0))*math.Cos(radians(2))*east*east)
			return double(2 * earthRadiusMiles * math.Asin(math.Sqrt(min(max(haversine, 0), 1))))
		},
	},
}

// length is exact for whole triples such as 20, 21, 29, which math.Hypot is not.
func length(dx, dy float64) float64 { return math.Sqrt(float64(dx*dx) + float64(dy*dy)) }
