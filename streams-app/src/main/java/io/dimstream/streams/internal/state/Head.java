package io.dimstream.streams.internal.state;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.streams.internal.rules.Rules;
import io.dimstream.streams.internal.rules.Timeline;
import io.dimstream.streams.internal.rules.TimelineCodec;
import org.jspecify.annotations.Nullable;

/**
 * The one stored value that a key's next change needs. It holds the newest changes too, so most changes cost one get
 * and one put.
 */
final class Head {
    private static final int FORMAT = 1;

    /** The number of blocks of older changes. */
    int blocks;

    /** The number of changes, in blocks and here. */
    int changes;

    /** The events so far describe this many of the changes, counted in order of arrival. */
    int emitted;

    /** Null while the key awaits repair, or if it was written under other rules. */
    @Nullable
    Timeline timeline;

    /** The changes since the last block, encoded. */
    final ByteWriter recent = new ByteWriter(512);

    static Head empty(Rules rules) {
        Head head = new Head();
        head.timeline = new Timeline(rules);
        return head;
    }

    /** A stored timeline is read only under the rules that its checksum names. */
    static Head read(Rules rules, int checksum, byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        Head head = readChanges(in);
        head.timeline = in.hasMore() && in.readInt() == checksum ? TimelineCodec.read(rules, in) : null;
        return head;
    }

    static Head readChanges(ByteReader in) {
        if (in.readByte() != FORMAT) {
            throw UnusableStateException.newerFormat();
        }
        Head head = new Head();
        head.blocks = in.readVarInt();
        head.changes = in.readVarInt();
        head.emitted = in.readVarInt();
        head.recent.write(in.readSized());
        return head;
    }

    void write(int checksum, ByteWriter out) {
        out.writeByte(FORMAT);
        out.writeVarLong(blocks);
        out.writeVarLong(changes);
        out.writeVarLong(emitted);
        out.writeVarLong(recent.size());
        out.write(recent.array(), 0, recent.size());
        if (timeline != null) {
            out.writeInt(checksum);
            TimelineCodec.write(timeline, out);
        }
    }
}
