@NullMarked
package io.dimstream.streams.internal.topics;

import org.jspecify.annotations.NullMarked;
