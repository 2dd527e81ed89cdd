package peers;

import java.util.Arrays;

/** Functions on arrays of payments for Esper's tables, where its enumeration methods would be slower. */
public final class Payments {
  private static final Transaction[] NONE = {};

  private Payments() {}

  public static Transaction[] only(Transaction t, boolean wanted) {
    return wanted ? new Transaction[] {t} : NONE;
  }

  public static Transaction[] append(Transaction[] payments, Transaction t) {
    Transaction[] longer = Arrays.copyOf(payments, payments.length + 1);
    longer[payments.length] = t;
    return longer;
  }

  /** Continues a run of rising amounts, or begins the next. */
  public static Transaction[] rise(Transaction[] run, Transaction t) {
    return run.length > 0 && t.amount > run[run.length - 1].amount ? append(run, t) : only(t, true);
  }

  /** The latest payment that was not made in t's country, or null. */
  public static Transaction latestAbroad(Transaction[] payments, Transaction t) {
    for (int i = payments.length - 1; i >= 0; i--) {
      if (payments[i].country != t.country) {
        return payments[i];
      }
    }
    return null;
  }

  /** Appends t, and takes out the one that is used, unless that is null. */
  public static Transaction[] replace(Transaction[] payments, Transaction used, Transaction t) {
    Transaction[] longer = append(payments, t);
    return used == null ? longer : Arrays.stream(longer).filter(p -> p != used).toArray(Transaction[]::new);
  }
}
