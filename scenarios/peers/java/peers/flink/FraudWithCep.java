package peers.flink;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.PatternStream;
import org.apache.flink.cep.functions.PatternProcessFunction;
import org.apache.flink.cep.nfa.aftermatch.AfterMatchSkipStrategy;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;
import peers.Transaction;

/**
 * The fraud rules with the rising amounts and the burst as CEP patterns. The library has no window
 * that a card's first payment opens, and cannot use up the latest of several earlier events. So a
 * function in front keeps the windows and pairs the countries. It also marks each payment, which
 * spares the patterns their iterative conditions and all starts that could not match.
 */
final class FraudWithCep {
  private static final OutputTag<byte[]> TWO_COUNTRIES = new OutputTag<>("two countries") {};
  private static final Duration WINDOW = Duration.ofMillis(FraudByHand.WINDOW);

  private FraudWithCep() {}

  /** A verified payment, and how it stands to the earlier ones of its window. */
  public static final class Marked {
    public Transaction payment;
    public boolean rises;
    public boolean firstNearExpiry;
  }

  public static final class Window extends Expiring.State {
    public List<Transaction> shown = new ArrayList<>(4);
    public double lastAmount = Double.POSITIVE_INFINITY;
    public boolean nearExpiry;
  }

  static DataStream<byte[]> alerts(DataStream<Transaction> payments) {
    var marked = Flink.byCard(payments).process(new Mark());
    Flink.write(marked.getSideOutput(TWO_COUNTRIES));

    var burst = Pattern.<Marked>begin("first", AfterMatchSkipStrategy.noSkip())
        .where(SimpleCondition.of(m -> m.firstNearExpiry))
        .next("rest").where(SimpleCondition.of(m -> !m.firstNearExpiry)).times(4).consecutive()
        .within(WINDOW);
    Flink.write(match(marked.filter(m -> FraudByHand.nearExpiry(m.payment)), burst).process(new Report(false)));

    var rising = Pattern.<Marked>begin("first", AfterMatchSkipStrategy.noSkip())
        .where(SimpleCondition.of(m -> !m.rises))
        .next("rest").where(SimpleCondition.of(m -> m.rises)).timesOrMore(3).consecutive()
        .within(WINDOW);
    return match(marked, rising).process(new Report(true));
  }

  private static PatternStream<Marked> match(DataStream<Marked> marked, Pattern<Marked, ?> pattern) {
    return CEP.pattern(DataStreamUtils.reinterpretAsKeyedStream(marked, m -> m.payment.card, Types.STRING), pattern);
  }

  private static final class Mark extends Expiring<Window, Marked> {
    Mark() {
      super(Window.class);
    }

    @Override
    public void processElement(Transaction t, Context context, Collector<Marked> out) throws Exception {
      Window window = state.value();
      if (window == null) {
        window = keep(new Window(), t.time + FraudByHand.WINDOW, context);
      } else if (t.time >= window.until) {
        window = new Window();
        window.until = t.time + FraudByHand.WINDOW;
        state.update(window);
      }
      Transaction elsewhere = t.online == 0 ? FraudByHand.pair(window.shown, t) : null;
      if (elsewhere != null) {
        context.output(TWO_COUNTRIES, Alerts.twoCountries(elsewhere, t));
      }
      if (FraudByHand.verified(t)) {
        var marked = new Marked();
        marked.payment = t;
        marked.rises = t.amount > window.lastAmount;
        marked.firstNearExpiry = !window.nearExpiry && FraudByHand.nearExpiry(t);
        window.lastAmount = t.amount;
        window.nearExpiry |= marked.firstNearExpiry;
        out.collect(marked);
      }
    }
  }

  private static final class Report extends PatternProcessFunction<Marked, byte[]> {
    private final boolean rising;

    Report(boolean rising) {
      this.rising = rising;
    }

    @Override
    public void processMatch(Map<String, List<Marked>> match, Context context, Collector<byte[]> out) {
      var payments = new ArrayList<Transaction>();
      payments.add(match.get("first").get(0).payment);
      match.get("rest").forEach(m -> payments.add(m.payment));
      out.collect(rising ? Alerts.rising(payments) : Alerts.burst(payments));
    }
  }
}
