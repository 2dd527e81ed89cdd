package peers.flink;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.util.Collector;
import peers.Transaction;

/** The three fraud rules that watch a card, in one function with one look-up of the card. */
final class FraudByHand extends Expiring<FraudByHand.Window, byte[]> {
  static final long WINDOW = 900_000;
  private static final long WEEK = 7 * 86_400_000L;

  public static final class Window extends State {
    public List<Transaction> shown = new ArrayList<>(4);
    public List<Transaction> run = new ArrayList<>(4);
    public List<Transaction> burst = new ArrayList<>();
  }

  FraudByHand() {
    super(Window.class);
  }

  @Override
  public void processElement(Transaction t, Context context, Collector<byte[]> out) throws Exception {
    Window window = state.value();
    if (window == null) {
      window = keep(new Window(), t.time + WINDOW, context);
    } else if (t.time >= window.until) { // The watermark, and so the timer, lags a little.
      window.until = t.time + WINDOW;
      window.shown.clear();
      window.run.clear();
      window.burst.clear();
    }
    if (t.online == 0) {
      Transaction elsewhere = pair(window.shown, t);
      if (elsewhere != null) {
        out.collect(Alerts.twoCountries(elsewhere, t));
      }
    }
    if (!verified(t)) {
      return;
    }
    List<Transaction> run = window.run;
    if (!run.isEmpty() && t.amount <= run.get(run.size() - 1).amount) {
      run.clear();
    }
    run.add(t);
    if (run.size() >= 4) {
      out.collect(Alerts.rising(run));
    }
    if (nearExpiry(t) && window.burst.size() < 5) {
      window.burst.add(t);
      if (window.burst.size() == 5) {
        out.collect(Alerts.burst(window.burst));
      }
    }
  }

  static boolean verified(Transaction t) {
    return t.online == 0 && t.cvv == 16;
  }

  static boolean nearExpiry(Transaction t) {
    return Math.abs(t.expires - t.time) < WEEK;
  }

  /** Adds a payment, and takes out the latest that was made in another country, if there is one. */
  static Transaction pair(List<Transaction> shown, Transaction t) {
    shown.add(t);
    for (int i = shown.size() - 2; i >= 0; i--) {
      if (shown.get(i).country != t.country) {
        return shown.remove(i);
      }
    }
    return null;
  }
}
