package peers.flink;

import java.util.Arrays;
import org.apache.flink.util.Collector;
import peers.Transaction;

/** The aggregate. Flink's own sliding windows move in steps, so a window that rolls is coded by hand. */
final class RollingSpend extends Expiring<RollingSpend.Payments, byte[]> {
  private static final long WINDOW = 600_000;

  public static final class Payments extends State {
    /** Times and amounts in turn, oldest first. A double holds such a time exactly. */
    public double[] pairs = new double[8];
    public int used;
    public double total;
  }

  RollingSpend() {
    super(Payments.class);
  }

  @Override
  public void processElement(Transaction t, Context context, Collector<byte[]> out) throws Exception {
    Payments held = state.value();
    if (held == null) {
      held = keep(new Payments(), t.time + WINDOW, context);
    }
    held.until = t.time + WINDOW;
    int gone = 0;
    for (; gone < held.used && held.pairs[gone] <= t.time - WINDOW; gone += 2) {
      held.total -= held.pairs[gone + 1];
    }
    held.used -= gone;
    System.arraycopy(held.pairs, gone, held.pairs, 0, held.used);
    if (held.used == held.pairs.length) {
      held.pairs = Arrays.copyOf(held.pairs, 2 * held.used);
    }
    held.pairs[held.used++] = t.time;
    held.pairs[held.used++] = t.amount;
    held.total += t.amount;
    if (held.used / 2 >= 3 && held.total > 499.995) {
      out.collect(Alerts.heavySpending(t, held.used / 2, held.total));
    }
  }
}
