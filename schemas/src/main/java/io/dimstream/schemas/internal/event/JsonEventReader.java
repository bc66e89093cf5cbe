package io.dimstream.schemas.internal.event;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.type.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads what {@link JsonEventWriter} wrote. Throws {@code BadValueException} for anything but an event of its layout. */
public final class JsonEventReader {
    private final EventBuilder.Columns columns;

    public JsonEventReader(Layout layout) {
        this.columns = new EventBuilder.Columns(layout);
    }

    public VersionEvent read(byte[] json) {
        return read(json, true);
    }

    /** Leaves the payload of a close unread and null. */
    public VersionEvent skim(byte[] json) {
        return read(json, false);
    }

    private VersionEvent read(byte[] json, boolean whole) {
        try (JsonParser parser = Json.MAPPER.createParser(json)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw EventBuilder.notAnEvent();
            }
            EventBuilder event = new EventBuilder(columns);
            for (String name = parser.nextFieldName();
                    name != null && (whole || !event.isCompleteClose());
                    name = parser.nextFieldName()) {
                event.set(name, nextValue(parser));
            }
            return event.build();
        } catch (IOException e) {
            throw EventBuilder.notAnEvent();
        }
    }

    private static @Nullable Object nextValue(JsonParser parser) throws IOException {
        return switch (parser.nextToken()) {
            case VALUE_NULL -> null;
            case VALUE_NUMBER_INT -> parser.getLongValue();
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            case VALUE_STRING, VALUE_NUMBER_FLOAT -> parser.getText();
            default -> throw EventBuilder.notAnEvent();
        };
    }
}
