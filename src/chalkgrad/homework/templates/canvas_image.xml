<resource identifier="${ident}_image" type="webcontent" href="$path"><file href="$path"/></resource>
