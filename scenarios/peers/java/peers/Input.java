package peers;

import com.alibaba.fastjson2.JSONFactory;
import com.alibaba.fastjson2.JSONReader;
import com.alibaba.fastjson2.reader.ObjectReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The stream, in chunks that any thread may fetch in any order. */
interface Input {
  int chunks();

  List<Transaction> chunk(int index) throws IOException;

  /** Events that were decoded beforehand. */
  record InMemory(List<List<Transaction>> decoded) implements Input {
    static InMemory of(Input input) throws IOException {
      var decoded = new ArrayList<List<Transaction>>();
      for (int i = 0; i < input.chunks(); i++) {
        decoded.add(input.chunk(i));
      }
      return new InMemory(decoded);
    }

    @Override
    public int chunks() {
      return decoded.size();
    }

    @Override
    public List<Transaction> chunk(int index) {
      return decoded.get(index);
    }
  }

  /** A file, decoded straight from its bytes. A line belongs to the chunk in which it begins. */
  final class JsonLines implements Input {
    private static final int CHUNK = 256 << 10;
    private static final int LONGEST_LINE = 4 << 10;
    private static final ThreadLocal<ByteBuffer> BUFFER =
        ThreadLocal.withInitial(() -> ByteBuffer.allocate(CHUNK + LONGEST_LINE));

    @SuppressWarnings("unchecked")
    private static final ObjectReader<Transaction> DECODER =
        JSONFactory.getDefaultObjectReaderProvider().getObjectReader(Transaction.class);

    private final FileChannel file;
    private final long size;

    JsonLines(Path path) throws IOException {
      file = FileChannel.open(path);
      size = file.size();
    }

    @Override
    public int chunks() {
      return (int) ((size + CHUNK - 1) / CHUNK);
    }

    @Override
    public List<Transaction> chunk(int index) throws IOException {
      long offset = (long) index * CHUNK;
      ByteBuffer buffer = BUFFER.get().clear();
      while (buffer.hasRemaining() && file.read(buffer, offset + buffer.position()) >= 0) {}
      int from = index == 0 ? 0 : afterLine(buffer, 0);
      int to = afterLine(buffer, CHUNK);
      var events = new ArrayList<Transaction>(1024);
      if (from < to) {
        try (var json = JSONReader.of(buffer.array(), from, to - from, StandardCharsets.UTF_8)) {
          while (!json.isEnd()) {
            events.add(DECODER.readObject(json));
          }
        }
      }
      return events;
    }

    private static int afterLine(ByteBuffer buffer, int from) {
      for (int i = from; i < buffer.position(); i++) {
        if (buffer.get(i) == '\n') {
          return i + 1;
        }
      }
      return buffer.position();
    }
  }
}
