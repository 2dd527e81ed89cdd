package peers;

import com.alibaba.fastjson2.annotation.JSONField;

/** A payment, with only the members that some workload reads. */
public final class Transaction {
  @JSONField(name = "OccurrenceTime") public long time;
  @JSONField(name = "transaction_id") public String id;
  @JSONField(name = "is_cnp") public int online;
  @JSONField(name = "amount_eur") public double amount;
  @JSONField(name = "card_pan") public String card;
  @JSONField(name = "card_exp_date") public long expires;
  @JSONField(name = "card_country") public int home;
  @JSONField(name = "acquirer_country") public int country;
  @JSONField(name = "cvv_validation") public int cvv;
}
