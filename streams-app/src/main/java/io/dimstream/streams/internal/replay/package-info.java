@NullMarked
package io.dimstream.streams.internal.replay;

import org.jspecify.annotations.NullMarked;
