package peers.flink;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import peers.Transaction;

/** The fourth fraud rule: a country's payments in the minute that one of them opens. */
final class CountryTotals extends KeyedProcessFunction<Integer, Transaction, byte[]> {
  private static final long MINUTE = 60_000;

  public static final class Totals {
    public long closes;
    public int payments;
    public double euros;
  }

  private transient ValueState<Totals> state;

  @Override
  public void open(OpenContext context) {
    state = getRuntimeContext().getState(new ValueStateDescriptor<>("totals", Totals.class));
  }

  @Override
  public void processElement(Transaction t, Context context, Collector<byte[]> out) throws Exception {
    Totals totals = openAt(t.time, t.country, out);
    if (totals == null) {
      totals = new Totals();
      totals.closes = t.time + MINUTE;
      state.update(totals);
      context.timerService().registerEventTimeTimer(totals.closes);
    }
    totals.payments++;
    totals.euros += t.amount;
  }

  @Override
  public void onTimer(long time, OnTimerContext context, Collector<byte[]> out) throws Exception {
    openAt(time, context.getCurrentKey(), out);
  }

  /** Reports the window if it has closed by then, and otherwise returns it. */
  private Totals openAt(long time, int country, Collector<byte[]> out) throws Exception {
    Totals totals = state.value();
    if (totals == null || time < totals.closes) {
      return totals;
    }
    out.collect(Alerts.totals(totals.closes, country, totals.payments, totals.euros));
    state.clear();
    return null;
  }
}
