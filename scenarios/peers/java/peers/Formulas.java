package peers;

/** The arithmetic of the alerts, for Flink and Esper alike. Spans are in milliseconds. */
public final class Formulas {
  private static final double MINUTE = 60_000;

  private Formulas() {}

  public static double hundredths(double x) {
    return Math.round(100 * x) / 100.0;
  }

  public static double risingCertainty(int count, long span) {
    return certainty(-2 + 0.75 * (count - span / MINUTE / 4));
  }

  public static double twoCountriesCertainty(long span) {
    return certainty(2.5 - 0.25 * (span / MINUTE));
  }

  public static double burstCertainty(long span) {
    return certainty(1.8 - 0.25 * (span / MINUTE));
  }

  private static double certainty(double x) {
    return hundredths(1 / (1 + Math.exp(-x)));
  }
}
