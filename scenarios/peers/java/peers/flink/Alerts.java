package peers.flink;

import static peers.Formulas.hundredths;

import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.JSONObject;
import java.util.List;
import peers.Formulas;
import peers.Transaction;

/** The derived events of Portent's networks, as JSON. */
final class Alerts {
  private Alerts() {}

  static byte[] largeOnline(Transaction t) {
    return JSON.toJSONBytes(onCard("LargeOnline", t).fluentPut("transaction_id", t.id).fluentPut("amount_eur", t.amount));
  }

  static byte[] heavySpending(Transaction t, int payments, double total) {
    return JSON.toJSONBytes(onCard("HeavySpending", t).fluentPut("payments", payments).fluentPut("total_eur", hundredths(total)));
  }

  static byte[] smallThenLarge(Transaction small, Transaction large) {
    return JSON.toJSONBytes(onCard("SmallThenLarge", large)
        .fluentPut("small_id", small.id)
        .fluentPut("large_id", large.id)
        .fluentPut("amount_eur", large.amount));
  }

  static byte[] rising(List<Transaction> run) {
    return JSON.toJSONBytes(onPayments("IncreasingAmounts", run, Formulas.risingCertainty(run.size(), span(run)))
        .fluentPut("TrendCount", run.size())
        .fluentPut("amounts", run.stream().mapToDouble(t -> t.amount).toArray()));
  }

  static byte[] twoCountries(Transaction earlier, Transaction later) {
    var pair = List.of(earlier, later);
    return JSON.toJSONBytes(onPayments("TransactionsInFarAwayPlaces", pair, Formulas.twoCountriesCertainty(span(pair))));
  }

  static byte[] burst(List<Transaction> burst) {
    return JSON.toJSONBytes(onPayments("SuddenCardUseNearExpirationDate", burst, Formulas.burstCertainty(span(burst)))
        .fluentPut("TransactionsCount", burst.size()));
  }

  static byte[] totals(long time, int country, int payments, double euros) {
    return JSON.toJSONBytes(JSONObject.of("Name", "TransactionStats", "OccurrenceTime", time, "country", country)
        .fluentPut("transaction_count", payments)
        .fluentPut("transaction_volume", hundredths(euros))
        .fluentPut("average_transaction_amount_eur", hundredths(euros / payments)));
  }

  private static JSONObject onCard(String name, Transaction last) {
    return JSONObject.of("Name", name, "OccurrenceTime", last.time, "card_pan", last.card);
  }

  private static JSONObject onPayments(String name, List<Transaction> payments, double certainty) {
    return onCard(name, payments.get(payments.size() - 1))
        .fluentPut("Certainty", certainty)
        .fluentPut("card_country", payments.get(0).home)
        .fluentPut("transaction_ids", payments.stream().map(t -> t.id).toArray(String[]::new))
        .fluentPut("timestamps", payments.stream().mapToLong(t -> t.time).toArray())
        .fluentPut("acquirer_country", payments.stream().mapToInt(t -> t.country).toArray());
  }

  private static long span(List<Transaction> payments) {
    return payments.get(payments.size() - 1).time - payments.get(0).time;
  }
}
