@NullMarked
package io.dimstream.streams.internal.definition;

import org.jspecify.annotations.NullMarked;
