package io.dimstream.streams.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import org.apache.kafka.common.utils.Bytes;

/** The keys of the history store, each kind under a prefix of its own. For one thread. */
final class StateKeys {
    static final int HEAD = 'H';
    static final int BLOCK = 'B';

    private static final int QUEUE = 'Q';
    private static final int FORGOTTEN = 'F';
    private static final int MEANING = 'M';

    private final ByteWriter out = new ByteWriter(64);

    /** The value under a key that says all by being there. */
    static byte[] present() {
        return new byte[] {1};
    }

    Bytes head(BusinessKey key) {
        start(HEAD).write(key.bytes());
        return finish();
    }

    Bytes block(BusinessKey key, int block) {
        start(BLOCK).write(key.bytes());
        out.writeInt(block);
        return finish();
    }

    Bytes queue(long place) {
        start(QUEUE).writeLong(place);
        return finish();
    }

    Bytes forgotten(String digest) {
        start(FORGOTTEN).write(digest.getBytes(UTF_8));
        return finish();
    }

    Bytes meaning() {
        start(MEANING);
        return finish();
    }

    private ByteWriter start(int prefix) {
        out.clear();
        out.writeByte(prefix);
        return out;
    }

    private Bytes finish() {
        return Bytes.wrap(out.toByteArray());
    }
}
