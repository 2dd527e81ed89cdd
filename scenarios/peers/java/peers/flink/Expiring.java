package peers.flink;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import peers.Transaction;

/**
 * A rule with one object for each card, changed in place, and one timer that frees it. The timer is
 * set anew only when it comes up too early, which is far cheaper than moving it at each event.
 */
abstract class Expiring<S extends Expiring.State, T> extends KeyedProcessFunction<String, Transaction, T> {
  public static class State {
    /** From this time on the state is of no use. */
    public long until;
  }

  private final Class<S> type;
  protected transient ValueState<S> state;

  Expiring(Class<S> type) {
    this.type = type;
  }

  @Override
  public void open(OpenContext context) {
    state = getRuntimeContext().getState(new ValueStateDescriptor<>("card", type));
  }

  /** Stores the first state of a card. */
  protected S keep(S first, long until, Context context) throws Exception {
    first.until = until;
    state.update(first);
    context.timerService().registerEventTimeTimer(until);
    return first;
  }

  @Override
  public void onTimer(long time, OnTimerContext context, Collector<T> out) throws Exception {
    long until = state.value().until;
    if (until > time) {
      context.timerService().registerEventTimeTimer(until);
    } else {
      state.clear();
    }
  }
}
